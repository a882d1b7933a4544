// SPDX-License-Identifier: GPL-2.0
/*
 * Module parameters, and the sysctls that the in-tree client has.
 * Documentation/reference.md describes each.
 */
#include <rpcrdma/compat.h>
#include <rpcrdma/greeting.h>
#include <rpcrdma/handshake.h>
#include <rpcrdma/module.h>

#include "tunables.h"

struct xprtrdma_tunables xprtrdma_tunables = {
	.slots			= 128,
	.inline_receive		= RPCRDMA_DEFAULT_INLINE,
	.inline_send		= RPCRDMA_DEFAULT_INLINE,
	.connect_timeout_ms	= 1500,
	.max_backoff_ms		= 2500,
	.probe_after_ms		= 2000,
	.idle_probe_ms		= 5000,
	.probe_timeout_ms	= 8000,
	.fence_timeout_ms	= 250,
	.abandon_grace_ms	= 1000,
	.resend_timeout_ms	= 2000,
	.idle_timeout_s		= 300,
	.failover_timeout_ms	= 3000,
	.move_timeout_ms	= 2000,
	.rail_check_ms		= 5000,
	.rail_ping_ms		= 10000,
	.rail_hold_ms		= 10000,
	.connections		= 1,
	.reply_wait_ms		= 20,
	.remote_invalidation	= true,
};

#define PARAMETER(name, low, high, description) \
	RPCRDMA_PARAMETER(name, xprtrdma_tunables.name, low, high, description)

PARAMETER(connect_timeout_ms, 100, 600000, "Silence after which an attempt to connect pings the server");
PARAMETER(max_backoff_ms, 100, 600000, "Longest pause before a connection or call is retried");
PARAMETER(probe_after_ms, 0, 600000, "Silence after which the path is probed; 0 for never");
PARAMETER(idle_probe_ms, 0, 600000, "The same for an idle connection that takes callbacks");
PARAMETER(probe_timeout_ms, 100, 600000, "Wait for a probe to be acknowledged");
PARAMETER(fence_timeout_ms, 1, 60000, "Wait for a closing connection's flush completions");
PARAMETER(abandon_grace_ms, 0, 60000, "Wait for the reply to a READ or WRITE that was given up");
PARAMETER(resend_timeout_ms, 0, 600000, "First wait for a resent call; 0 for the RPC timeout");
PARAMETER(idle_timeout_s, 0, 86400, "Idle time after which a new mount disconnects; 0 for never");
PARAMETER(poison_limit, 0, 255, "Connections a call may break before it fails; 0 for no limit");
PARAMETER(failover_timeout_ms, 100, 600000, "Wait for a probe if the server has several rails");
PARAMETER(move_timeout_ms, 0, 600000, "Wait for replies before a connection moves to another rail");
PARAMETER(rail_check_ms, 100, 3600000, "Pause between tests of a rail that is not up");
PARAMETER(rail_ping_ms, 0, 3600000, "Pause between pings of the rails that work; 0 for none");
PARAMETER(rail_hold_ms, 0, 3600000, "Time that a rail must work before connections return to it");
PARAMETER(connections, 1, 16, "Connections that a mount gets once it reads or writes");
PARAMETER(reply_wait_ms, 0, 100, "Time for which a task fetches its reply itself; 0 for never");
PARAMETER(traffic_class, 0, 255, "Traffic class of new connections; 0 for the port's default");

module_param_named(remote_invalidation, xprtrdma_tunables.remote_invalidation, bool, 0644);
MODULE_PARM_DESC(remote_invalidation, "Let the server invalidate our memory keys");
module_param_named(tcp_fallback, xprtrdma_tunables.tcp_fallback, bool, 0644);
MODULE_PARM_DESC(tcp_fallback, "Give every server a TCP rail at its own address");

/* These mean nothing here. They exist so that sysctl.conf files keep working. */
static unsigned int write_padding, memreg_strategy = 5;
static int pad_optimize;

static struct ctl_table xprtrdma_sysctls[] = {
	RPCRDMA_SYSCTL("rdma_slot_table_entries", xprtrdma_tunables.slots, 2, RPCRDMA_MAX_SLOTS),
	RPCRDMA_SYSCTL("rdma_max_inline_read", xprtrdma_tunables.inline_receive,
		       RPCRDMA_MIN_INLINE, RPCRDMA_MAX_INLINE),
	RPCRDMA_SYSCTL("rdma_max_inline_write", xprtrdma_tunables.inline_send,
		       RPCRDMA_MIN_INLINE, RPCRDMA_MAX_INLINE),
	RPCRDMA_SYSCTL("rdma_inline_write_padding", write_padding, 0, PAGE_SIZE),
	RPCRDMA_SYSCTL("rdma_memreg_strategy", memreg_strategy, 0, 6),
	{
		.procname	= "rdma_pad_optimize",
		.data		= &pad_optimize,
		.maxlen		= sizeof(pad_optimize),
		.mode		= 0644,
		.proc_handler	= proc_dointvec,
	},
	{}
};

static struct ctl_table_header *xprtrdma_sysctl_header;

int xprtrdma_tunables_register(void)
{
	xprtrdma_sysctl_header = compat_register_sysctl("sunrpc", xprtrdma_sysctls);
	return xprtrdma_sysctl_header ? 0 : -ENOMEM;
}

void xprtrdma_tunables_unregister(void)
{
	unregister_sysctl_table(xprtrdma_sysctl_header);
}
