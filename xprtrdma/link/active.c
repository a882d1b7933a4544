// SPDX-License-Identifier: GPL-2.0
/*
 * Shows senders and SUNRPC what roles.c has decided. SUNRPC knows only of the active
 * connection: the transport is connected for as long as that is open.
 */
#include "active.h"
#include "report.h"
#include "resend.h"
#include "session.h"

#define SESSION_INTERVAL_MS 2000

enum xprtrdma_demand xprtrdma_active_demand(struct xprtrdma_link *link, struct xprtrdma_path *path)
{
	struct xprtrdma_selector *active = &link->active->selector;
	struct xprtrdma_needs needs = {
		.spare_has_calls = xprtrdma_resend_is_pending(link, xprtrdma_link_spare(link)),
		.is_stranded = xprtrdma_selector_is_stranded(active),
		.is_moving = xprtrdma_selector_is_moving(active),
		.takes_callbacks = READ_ONCE(link->takes_callbacks),
	};

	return xprtrdma_roles_demand(&link->roles, path - link->paths, needs);
}

/* Ever less often, as a pNFS data server's session has no superblock to be found by. */
void xprtrdma_active_attend_session(struct xprtrdma_link *link)
{
	struct xprtrdma_session *session = &link->session;
	u64 now = xprtrdma_now();

	lockdep_assert_held(&link->roles_mutex);
	if (!READ_ONCE(link->takes_callbacks) || now < session->due)
		return;
	session->due = now + max_t(u64, now - session->opened_at, SESSION_INTERVAL_MS);
	xprtrdma_session_attend(link);
}

/* The word can be given at any time, to free the calls that wait. */
void xprtrdma_active_follow_word(struct xprtrdma_link *link)
{
	bool takes_any_call = xprtrdma_selector_takes_any_call(&link->active->selector);

	lockdep_assert_held(&link->roles_mutex);
	if (takes_any_call == link->takes_any_call)
		return;
	spin_lock(&link->lock);
	link->takes_any_call = takes_any_call;
	spin_unlock(&link->lock);
	rpc_wake_up(&link->parked);
}

/* The send mutex is held across the wake-up, which would otherwise disturb a call just sent. */
static void xprtrdma_active_announce(struct xprtrdma_link *link)
{
	struct rpc_xprt *xprt = &link->xprt;
	u64 now = xprtrdma_now();

	lockdep_assert_held(&link->send_mutex);
	xprtrdma_report_open(link, link->active);
	/* A session that is made over TCP must suit RDMA too. */
	if (!xprtrdma_conn_is_tcp(link->open))
		link->agreed = xprtrdma_conn_room(link->open);
	xprtrdma_active_follow_word(link);
	spin_lock(&link->lock);
	link->refusal = 0;
	xprtrdma_quarantine_reopen(&link->quarantine, now);
	spin_unlock(&link->lock);

	WRITE_ONCE(link->session.is_unbound, READ_ONCE(link->takes_callbacks));
	spin_lock(&xprt->transport_lock);
	xprt->connect_cookie++;
	xprt->stat.connect_count++;
	xprt->stat.connect_time += msecs_to_jiffies(link->active->backoff.connect_time);
	smp_mb__before_atomic();	/* a sender that sees the flag must see the new cookie */
	xprt_set_connected(xprt);
	xprt_wake_pending_tasks(xprt, -EAGAIN);
	spin_unlock(&xprt->transport_lock);
	xprt_write_space(xprt);
	rpc_wake_up(&link->starved);
	rpc_wake_up(&link->parked);

	link->session.opened_at = now;
	link->session.due = now;
	xprtrdma_active_attend_session(link);
}

/* While its phase says that it is open, its worker cannot take it away. */
static struct xprtrdma_conn *xprtrdma_active_conn(struct xprtrdma_link *link, u32 path)
{
	return xprtrdma_roles_is_open(&link->roles, path) ? link->paths[path].conn : NULL;
}

static void xprtrdma_active_publish(struct xprtrdma_link *link)
{
	struct xprtrdma_conn *open = xprtrdma_active_conn(link, link->roles.active);
	struct xprtrdma_conn *spare = xprtrdma_active_conn(link, !link->roles.active);
	struct xprtrdma_path *active = &link->paths[link->roles.active];
	bool is_new = open != link->open;

	if (!is_new && spare == link->open_spare && active == link->active)
		return;
	mutex_lock(&link->send_mutex);
	if (active != link->active) {
		link->moves_for = RPCRDMA_CAUSE_NONE;
		xprtrdma_report_swap(link);
	}
	spin_lock(&link->lock);
	WRITE_ONCE(link->active, active);
	if (is_new)
		WRITE_ONCE(link->leaving, NULL);
	spin_unlock(&link->lock);
	WRITE_ONCE(link->open, open);
	WRITE_ONCE(link->open_spare, spare);
	if (is_new && open)
		xprtrdma_active_announce(link);
	else if (is_new)
		xprt_clear_connected(&link->xprt);
	else if (spare)
		rpc_wake_up(&link->parked);
	mutex_unlock(&link->send_mutex);
}

/* After every change of the roles, or of what the spare is needed for. */
void xprtrdma_active_update(struct xprtrdma_link *link)
{
	struct xprtrdma_path *spare = xprtrdma_link_spare(link);

	xprtrdma_active_publish(link);
	/* A link that is being destroyed may have cancelled the spare's worker. */
	if (link->roles.closing)
		return;
	if (link->roles.phase[!link->roles.active] != XPRTRDMA_NO_CONN ||
	    xprtrdma_active_demand(link, spare) != XPRTRDMA_UNNEEDED) {
		xprtrdma_path_kick(spare);
		return;
	}
	xprtrdma_selector_leave(&spare->selector);
	xprtrdma_report_forget_spare(link);
}
