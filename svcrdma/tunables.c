// SPDX-License-Identifier: GPL-2.0
/*
 * Module parameters, and the sysctls that the in-tree server has.
 * Documentation/reference.md describes each.
 */
#include <linux/mm.h>
#include <rpcrdma/compat.h>
#include <rpcrdma/handshake.h>
#include <rpcrdma/module.h>

#include "tunables.h"

/* The defaults are these parts of the memory. */
#define BUDGET_DIVISOR		16
#define REPLY_CACHE_DIVISOR	128

struct svcrdma_tunables svcrdma_tunables = {
	.credits		= 64,
	.inline_size		= RPCRDMA_DEFAULT_INLINE,
	.read_depth		= 16,
	.accept_timeout_ms	= 30000,
	.probe_interval_ms	= 10000,
	.fence_timeout_ms	= 250,
	.listen_backlog		= 16384,
	.callback_hold_s	= 90,
};

DEFINE_PER_CPU(struct svcrdma_counters, svcrdma_counters);

#define PARAMETER(name, low, high, description) \
	RPCRDMA_PARAMETER(name, svcrdma_tunables.name, low, high, description)

PARAMETER(accept_timeout_ms, 100, 600000, "Wait for a new client's first message");
PARAMETER(probe_interval_ms, 0, 600000, "Silence before a probe, and the wait for it; 0 for never");
PARAMETER(fence_timeout_ms, 1, 60000, "Wait for a closing connection's flush completions");
PARAMETER(traffic_class, 0, 255, "RoCE traffic class of new connections; 0 for the client's");
PARAMETER(listen_backlog, 1, 1048576, "Connect requests that may wait for their turn");
PARAMETER(data_budget_mib, 8, 16777216, "Data in flight over all connections");
PARAMETER(reply_cache_mib, 1, 16777216, "Replies that are kept for our clients' resent calls");
PARAMETER(callback_hold_s, 0, 3600, "How long callbacks wait for our client to return; 0 for never");

module_param_named(trust_clients, svcrdma_tunables.trust_clients, bool, 0644);
MODULE_PARM_DESC(trust_clients, "Count every call as secure, so that any user can act as any other");

/* Reading gives the sum over all CPUs. Writing anything resets it. */
static int svcrdma_counter_handler(compat_ctl_table *table, int write, void *buffer, size_t *length,
				   loff_t *position)
{
	unsigned long sum = 0;
	struct ctl_table shown = { .data = &sum, .maxlen = sizeof(sum) };
	int cpu;

	for_each_possible_cpu(cpu) {
		unsigned long *counter = (void *)&per_cpu(svcrdma_counters, cpu) +
					 (uintptr_t)table->extra1;

		if (write)
			WRITE_ONCE(*counter, 0);
		sum += READ_ONCE(*counter);
	}
	return write ? 0 : proc_doulongvec_minmax(&shown, write, buffer, length, position);
}

#define COUNTER(name, field) {							\
	.procname	= "rdma_stat_" name,					\
	.mode		= 0644,							\
	.proc_handler	= svcrdma_counter_handler,				\
	.extra1		= (void *)offsetof(struct svcrdma_counters, field),	\
}

static struct ctl_table svcrdma_sysctls[] = {
	RPCRDMA_SYSCTL("max_requests", svcrdma_tunables.credits, 4, 16384),
	RPCRDMA_SYSCTL("max_req_size", svcrdma_tunables.inline_size, 4096, RPCRDMA_MAX_INLINE),
	RPCRDMA_SYSCTL("max_outbound_read_requests", svcrdma_tunables.read_depth, 1, U8_MAX),
	COUNTER("recv", receives),
	COUNTER("read", reads),
	COUNTER("write", writes),
	COUNTER("sq_starve", send_queue_waits),
	COUNTER("rq_starve", unused),
	COUNTER("rq_poll", unused),
	COUNTER("rq_prod", unused),
	COUNTER("sq_poll", unused),
	COUNTER("sq_prod", unused),
	{}
};

static struct ctl_table_header *svcrdma_sysctl_header;

int svcrdma_tunables_register(void)
{
	unsigned long memory_mib = totalram_pages() >> (20 - PAGE_SHIFT);

	if (!svcrdma_tunables.data_budget_mib)
		svcrdma_tunables.data_budget_mib = DIV_ROUND_UP(memory_mib, BUDGET_DIVISOR);
	if (!svcrdma_tunables.reply_cache_mib)
		svcrdma_tunables.reply_cache_mib = DIV_ROUND_UP(memory_mib, REPLY_CACHE_DIVISOR);
	svcrdma_sysctl_header = compat_register_sysctl("sunrpc/svc_rdma", svcrdma_sysctls);
	return svcrdma_sysctl_header ? 0 : -ENOMEM;
}

void svcrdma_tunables_unregister(void)
{
	unregister_sysctl_table(svcrdma_sysctl_header);
}
