/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_TUNABLES_H
#define SVCRDMA_TUNABLES_H

#include <linux/percpu.h>

/* An administrator can change these at any time, so read each once per use. */
struct svcrdma_tunables {
	unsigned int credits;
	unsigned int inline_size;
	unsigned int read_depth;
	unsigned int accept_timeout_ms;
	unsigned int probe_interval_ms;
	unsigned int fence_timeout_ms;
	unsigned int traffic_class;
	unsigned int listen_backlog;
	unsigned int data_budget_mib;
	unsigned int reply_cache_mib;
	unsigned int callback_hold_s;
	bool trust_clients;
};

struct svcrdma_counters {
	unsigned long receives;
	unsigned long reads;
	unsigned long writes;
	unsigned long send_queue_waits;
	unsigned long unused;
};

extern struct svcrdma_tunables svcrdma_tunables;
DECLARE_PER_CPU(struct svcrdma_counters, svcrdma_counters);

#define svcrdma_tunable(name) READ_ONCE(svcrdma_tunables.name)
#define svcrdma_count(name) this_cpu_inc(svcrdma_counters.name)

int svcrdma_tunables_register(void);
void svcrdma_tunables_unregister(void);

#endif
