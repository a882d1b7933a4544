// SPDX-License-Identifier: GPL-2.0
/*
 * A link's part in what its paths do. Each has a worker of its own, so that a driver
 * which is slow with one holds up neither the calls nor the probes of the other.
 */
#include "active.h"
#include "backchannel.h"
#include "base/tunables.h"
#include "deliver.h"
#include "mounts.h"
#include "move.h"
#include "path/worker.h"
#include "paths.h"
#include "report.h"
#include "resend.h"
#include "transmit.h"

static struct xprtrdma_link *xprtrdma_paths_lock(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = path->context;

	mutex_lock(&link->roles_mutex);
	return link;
}

/* Acts on whatever has changed. */
static void xprtrdma_paths_unlock(struct xprtrdma_link *link)
{
	xprtrdma_active_update(link);
	mutex_unlock(&link->roles_mutex);
}

static void xprtrdma_paths_enter(struct xprtrdma_link *link, struct xprtrdma_path *path,
				 enum xprtrdma_phase phase)
{
	lockdep_assert_held(&link->roles_mutex);
	xprtrdma_roles_enter(&link->roles, path - link->paths, phase);
}

static enum xprtrdma_demand xprtrdma_paths_demand(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);
	enum xprtrdma_demand demand = xprtrdma_active_demand(link, path);

	mutex_unlock(&link->roles_mutex);
	return demand;
}

static int xprtrdma_paths_prepare(struct xprtrdma_path *path, struct xprtrdma_conn_params *params)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);
	struct xprtrdma_selector *active = &link->active->selector;
	struct sockaddr_storage address = link->xprt.addr;

	xprtrdma_report_attempt(link, path);
	xprtrdma_paths_enter(link, path, XPRTRDMA_OPENING);
	memcpy(params->lineage_name, link->lineage_name, sizeof(params->lineage_name));
	params->credits = link->xprt.max_reqs;
	spin_lock(&link->lock);
	params->probes_refused = link->probes_refused;
	/* A key that is not valid at all fails the queue pair, which only shows as a poison call. */
	params->forbids_invalidation = link->wrong_key_invalidated || link->quarantine.release_at;
	spin_unlock(&link->lock);
	xprtrdma_paths_unlock(link);

	if (xprtrdma_selector_join(&path->selector, address, READ_ONCE(link->mount)))
		return -ENOMEM;
	mutex_lock(&link->roles_mutex);
	xprtrdma_mounts_attend(link);
	mutex_unlock(&link->roles_mutex);
	xprtrdma_mounts_await(link);
	if (active != &path->selector && xprtrdma_selector_is_stranded(active))
		xprtrdma_selector_avoid(&path->selector, active);
	path->target = xprtrdma_selector_choose(&path->selector);
	return 0;
}

/* Nobody else sends on it yet. It has all that this takes, unless it has failed already. */
static void xprtrdma_paths_greet(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	xprtrdma_transmit_greeting(link, path->conn, path == link->active);
	mutex_unlock(&link->roles_mutex);
}

static void xprtrdma_paths_open(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	xprtrdma_paths_enter(link, path, XPRTRDMA_OPEN);
	if (path == xprtrdma_link_spare(link) && READ_ONCE(path->selector.bound.calls))
		xprtrdma_report_connected(link, path);
	if (link->roles.has_successor)
		xprtrdma_path_hasten(link->active);
	xprtrdma_paths_unlock(link);
}

static void xprtrdma_paths_watch(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);
	bool is_active = path == link->active;

	xprtrdma_conn_fault(path->conn, xprtrdma_resend_find_overdue(link, path));
	/* A recall can come at any time. */
	xprtrdma_path_probe_after(path, is_active && READ_ONCE(link->takes_callbacks) ?
					xprtrdma_tunable(idle_probe_ms) : 0);
	if (!is_active || link->roles.closing || xprtrdma_conn_has_failed(path->conn)) {
		mutex_unlock(&link->roles_mutex);
		return;
	}
	xprtrdma_mounts_attend(link);
	xprtrdma_rail_pings_attend(&link->rail_pings, path);
	xprtrdma_active_follow_word(link);
	xprtrdma_report_tcp(link);
	xprtrdma_move_review(link);
	xprtrdma_rail_check_start(&link->rail_check, path, READ_ONCE(link->program),
				  READ_ONCE(link->version));
	xprtrdma_active_attend_session(link);
	xprtrdma_paths_unlock(link);
}

/* The roles cannot change while the active connection is open, so it is still that. */
static void xprtrdma_paths_hold(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	WARN_ON_ONCE(path != link->active);
	xprtrdma_move_hold(link);
	xprtrdma_paths_unlock(link);
}

static void xprtrdma_paths_stay(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	WARN_ON_ONCE(path != link->active);
	xprtrdma_move_stop_waiting(link);
	xprtrdma_paths_unlock(link);
}

static void xprtrdma_paths_shut(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	xprtrdma_paths_enter(link, path, XPRTRDMA_ENDING);
	xprtrdma_paths_unlock(link);
}

/* The report needs the calls, and so comes first. */
static void xprtrdma_paths_end(struct xprtrdma_path *path, const struct rpcrdma_cause *cause)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	WARN_ON_ONCE(path->conn && (path->conn == link->open || path->conn == link->open_spare));
	xprtrdma_report_end(link, path, cause);
	if (path == link->active)
		xprtrdma_move_note_end(link, cause);
	/* That blames no rail, so the successor would try for as long as it lasts. */
	else if (rpcrdma_cause_is_shortage(cause))
		xprtrdma_selector_stop_moving(&path->selector);
	if (path->conn)
		xprtrdma_resend_lose_all(link, path, cause);
	link->wrong_key_invalidated |= cause->reason == RPCRDMA_CAUSE_BAD_INVALIDATION;
	spin_lock(&link->lock);
	link->probes_refused |= rpcrdma_cause_is_refused_probe(cause);
	spin_unlock(&link->lock);
	mutex_unlock(&link->roles_mutex);
}

/* Only after the fence do the tasks hear that their calls must be sent again. */
static void xprtrdma_paths_disconnect(struct xprtrdma_link *link, int refusal)
{
	struct rpc_xprt *xprt = &link->xprt;

	spin_lock(&link->lock);
	link->refusal = refusal;
	link->refused_at = ktime_get();
	spin_unlock(&link->lock);
	spin_lock(&xprt->transport_lock);
	xprt->connect_cookie++;
	spin_unlock(&xprt->transport_lock);
	xprt_disconnect_done(xprt);
}

static void xprtrdma_paths_release(struct xprtrdma_path *path, int refusal)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	if (path == link->active) {
		xprtrdma_paths_disconnect(link, refusal);
	} else if (link->roles.has_successor && !xprtrdma_selector_is_moving(&path->selector)) {
		link->roles.has_successor = false;
		xprtrdma_path_hasten(link->active);
	}
	xprtrdma_paths_enter(link, path, XPRTRDMA_NO_CONN);
	xprtrdma_paths_unlock(link);
}

static void xprtrdma_paths_wake(struct xprtrdma_path *path)
{
	struct xprtrdma_link *link = xprtrdma_paths_lock(path);

	xprtrdma_report_idle(link, path);
	if (path == link->active)
		xprt_wake_pending_tasks(&link->xprt, -EAGAIN);
	xprtrdma_paths_unlock(link);
}

static const struct xprtrdma_path_ops xprtrdma_paths_ops = {
	.demand		= xprtrdma_paths_demand,
	.prepare	= xprtrdma_paths_prepare,
	.greet		= xprtrdma_paths_greet,
	.open		= xprtrdma_paths_open,
	.end		= xprtrdma_paths_end,
	.wake		= xprtrdma_paths_wake,
	.watch		= xprtrdma_paths_watch,
	.hold		= xprtrdma_paths_hold,
	.stay		= xprtrdma_paths_stay,
	.shut		= xprtrdma_paths_shut,
	.release	= xprtrdma_paths_release,
};

/* If this misses the start of a move, xprtrdma_move_hold() has seen the call end. */
static void xprtrdma_paths_on_room(struct xprtrdma_conn *conn)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);

	xprt_write_space(&link->xprt);
	if (READ_ONCE(link->leaving))
		xprtrdma_move_check_quiet(link);
}

/* Left to its timer, a starved call would find that newer ones had taken the regions. */
static void xprtrdma_paths_on_unmapped(struct xprtrdma_conn *conn)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);

	if (READ_ONCE(link->starved.qlen))
		rpc_wake_up_next(&link->starved);
}

static void xprtrdma_paths_on_path_time(struct xprtrdma_conn *conn, ktime_t time)
{
	struct xprtrdma_link *link = xprtrdma_link_of_conn(conn);

	if (conn != READ_ONCE(link->open))
		return;
	spin_lock(&link->lock);
	link->path_time = time;
	link->timed_conn = conn->id;
	rpcrdma_stats_add_time(&link->stats, RPCRDMA_PHASE_PATH, time);
	spin_unlock(&link->lock);
}

static const struct xprtrdma_conn_ops xprtrdma_paths_conn_ops = {
	.on_reply	= xprtrdma_deliver_reply,
	.on_callback	= xprtrdma_backchannel_receive,
	.on_full	= xprtrdma_transmit_on_full,
	.on_room	= xprtrdma_paths_on_room,
	.on_unmapped	= xprtrdma_paths_on_unmapped,
	.on_path_time	= xprtrdma_paths_on_path_time,
};

void xprtrdma_paths_init(struct xprtrdma_link *link)
{
	struct rpc_xprt *xprt = &link->xprt;
	int i;

	mutex_init(&link->roles_mutex);
	for (i = 0; i < XPRTRDMA_PATHS; i++)
		xprtrdma_path_init(&link->paths[i], &xprtrdma_paths_ops, &xprtrdma_paths_conn_ops,
				   xprt->xprt_net, xprt->id, link);
	link->active = &link->paths[link->roles.active];
	xprtrdma_mounts_init(link);
	xprtrdma_rail_check_init(&link->rail_check, xprt->xprt_net, xprt->id);
}

/* Afterwards neither path kicks the other, and none starts a move or a rail check. */
static void xprtrdma_paths_close_both(struct xprtrdma_link *link)
{
	int i;

	mutex_lock(&link->roles_mutex);
	link->roles.closing = true;
	xprtrdma_roles_dismiss_successor(&link->roles);
	mutex_unlock(&link->roles_mutex);
	for (i = 0; i < XPRTRDMA_PATHS; i++)
		xprtrdma_path_close(&link->paths[i]);
	for (i = 0; i < XPRTRDMA_PATHS; i++)
		xprtrdma_path_await_close(&link->paths[i]);
}

/*
 * Returns once no connection is left. The caller holds SUNRPC's send lock, so no task
 * asks for a new one meanwhile. A move that was under way is off.
 */
void xprtrdma_paths_close(struct xprtrdma_link *link)
{
	xprtrdma_paths_close_both(link);
	mutex_lock(&link->roles_mutex);
	link->roles.closing = false;
	xprtrdma_selector_stop_moving(&link->active->selector);
	xprtrdma_path_kick(link->active);
	xprtrdma_paths_unlock(link);
}

void xprtrdma_paths_destroy(struct xprtrdma_link *link)
{
	int i;

	xprtrdma_paths_close_both(link);
	xprtrdma_rail_check_destroy(&link->rail_check);
	xprtrdma_rail_pings_free(link->rail_pings);
	for (i = 0; i < XPRTRDMA_PATHS; i++)
		xprtrdma_path_destroy(&link->paths[i]);
}
