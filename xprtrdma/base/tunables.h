/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_BASE_TUNABLES_H
#define XPRTRDMA_BASE_TUNABLES_H

#include <linux/types.h>

/* An administrator can change these at any time, so read each once per use. */
struct xprtrdma_tunables {
	unsigned int slots;
	unsigned int inline_receive;
	unsigned int inline_send;
	unsigned int connect_timeout_ms;
	unsigned int max_backoff_ms;
	unsigned int probe_after_ms;
	unsigned int idle_probe_ms;
	unsigned int probe_timeout_ms;
	unsigned int fence_timeout_ms;
	unsigned int abandon_grace_ms;
	unsigned int resend_timeout_ms;
	unsigned int idle_timeout_s;
	unsigned int poison_limit;
	unsigned int failover_timeout_ms;
	unsigned int move_timeout_ms;
	unsigned int rail_check_ms;
	unsigned int rail_ping_ms;
	unsigned int rail_hold_ms;
	unsigned int connections;
	unsigned int reply_wait_ms;
	unsigned int traffic_class;
	bool remote_invalidation;
	bool tcp_fallback;
};

extern struct xprtrdma_tunables xprtrdma_tunables;

#define xprtrdma_tunable(name) READ_ONCE(xprtrdma_tunables.name)

int xprtrdma_tunables_register(void);
void xprtrdma_tunables_unregister(void);

#endif
