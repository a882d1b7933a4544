// SPDX-License-Identifier: GPL-2.0
/*
 * A rail check connects along one rail, greets, gathers evidence, tells the rails what
 * it has met, and closes. While it is busy, all of it belongs to its path's worker.
 */
#include <linux/random.h>

#include "rail_check.h"
#include "worker.h"

/* It has closed long before. */
#define GREETING_TIMEOUT_MS 60000

static enum xprtrdma_demand xprtrdma_rail_check_demand(struct xprtrdma_path *path)
{
	const struct xprtrdma_rail_check *check = path->context;

	return check->is_settled ? XPRTRDMA_UNNEEDED : XPRTRDMA_ON_REQUEST;
}

/* Each check is a lineage of its own, and owes nothing to the one before. */
static int xprtrdma_rail_check_prepare(struct xprtrdma_path *path,
				       struct xprtrdma_conn_params *params)
{
	struct xprtrdma_rail_check *check = path->context;

	check->is_settled = false;
	path->backoff = (struct xprtrdma_backoff){};
	get_random_bytes(params->lineage_name, sizeof(params->lineage_name));
	params->credits = 1;
	params->is_check = true;
	return 0;
}

static void xprtrdma_rail_check_greet(struct xprtrdma_path *path)
{
	struct xprtrdma_rail_check *check = path->context;

	/* Until its ping got through the rail may have been down. Without pings we cannot tell. */
	if (!path->conn->is_iwarp && !path->target.is_tcp)
		check->place.arrived_at = path->attempt.patience.reached_at ?: xprtrdma_now();
	path->conn->protocol->send_own_call(path->conn, &(struct xprtrdma_own_call){
		get_random_u32(), check->program, check->version, GREETING_TIMEOUT_MS,
	});
}

static void xprtrdma_rail_check_settle(struct xprtrdma_path *path, const struct rpcrdma_cause *cause)
{
	struct xprtrdma_rail_check *check = path->context;

	if (!check->is_settled)
		xprtrdma_checks_end(&check->place, *cause);
	check->is_settled = true;
}

static void xprtrdma_rail_check_open(struct xprtrdma_path *path)
{
	struct rpcrdma_cause cause = READ_ONCE(path->conn->greeted) ? RPCRDMA_CAUSE(NONE) :
								      RPCRDMA_CAUSE(RPC_TIMEOUT);

	xprtrdma_rail_check_settle(path, &cause);
}

static void xprtrdma_rail_check_wake(struct xprtrdma_path *path)
{
	struct xprtrdma_rail_check *check = path->context;

	/* Pairs with xprtrdma_rail_check_start(). */
	smp_store_release(&check->is_busy, false);
}

static const struct xprtrdma_path_ops xprtrdma_rail_check_ops = {
	.demand		= xprtrdma_rail_check_demand,
	.prepare	= xprtrdma_rail_check_prepare,
	.greet		= xprtrdma_rail_check_greet,
	.open		= xprtrdma_rail_check_open,
	.end		= xprtrdma_rail_check_settle,
	.wake		= xprtrdma_rail_check_wake,
};

void xprtrdma_rail_check_init(struct xprtrdma_rail_check *check, struct net *net, u32 xprt_id)
{
	xprtrdma_path_init(&check->path, &xprtrdma_rail_check_ops, NULL, net, xprt_id, check);
	check->place.selector.servers = check->path.selector.servers;
}

/*
 * Checks a rail of the open path @sibling's server, if one is due. One caller at a time.
 * The driver must have let the last check's queue pair go, or a dead rail would pile them up.
 */
void xprtrdma_rail_check_start(struct xprtrdma_rail_check *check, struct xprtrdma_path *sibling,
			       u32 program, u32 version)
{
	/* Pairs with xprtrdma_rail_check_wake(). */
	if (smp_load_acquire(&check->is_busy) || atomic_read(&check->path.owner.stuck_attempts) ||
	    !xprtrdma_checks_begin(&check->place, &sibling->selector, &check->path.target))
		return;
	check->program = program;
	check->version = version;
	WRITE_ONCE(check->is_busy, true);
	xprtrdma_path_raise(&check->path, XPRTRDMA_ON_WANT);
}

/* Once nobody starts it. Leaving first keeps the close from counting against the rail. */
void xprtrdma_rail_check_destroy(struct xprtrdma_rail_check *check)
{
	xprtrdma_selector_leave(&check->place.selector);
	xprtrdma_path_close(&check->path);
	xprtrdma_path_await_close(&check->path);
	xprtrdma_path_destroy(&check->path);
}
