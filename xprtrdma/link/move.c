// SPDX-License-Identifier: GPL-2.0
/*
 * A link that moves of its own accord opens the next connection on its spare path.
 * Then it holds back new calls and waits for its replies, so that it has nothing to
 * resend from a new address. LEAVING in path/fsm.c is that wait.
 */
#include "move.h"
#include "resend.h"

/* Its rail works, but is one to get away from, even if the replies are late. */
static bool xprtrdma_move_is_pressing(const struct xprtrdma_link *link)
{
	return link->moves_for == RPCRDMA_CAUSE_RAIL_SLOW ||
	       link->moves_for == RPCRDMA_CAUSE_RAIL_HEALED ||
	       link->moves_for == RPCRDMA_CAUSE_PORT_DRAINED;
}

static void xprtrdma_move_call_off(struct xprtrdma_link *link)
{
	link->moves_for = RPCRDMA_CAUSE_NONE;
	xprtrdma_roles_dismiss_successor(&link->roles);
	xprtrdma_selector_stay(&link->active->selector);
}

static void xprtrdma_move_begin(struct xprtrdma_link *link)
{
	struct xprtrdma_path *spare = xprtrdma_link_spare(link);
	bool spare_has_calls = xprtrdma_resend_is_pending(link, spare);

	/* The spare is only closing. */
	if (!spare_has_calls && link->roles.phase[!link->roles.active] != XPRTRDMA_NO_CONN)
		return;
	link->moves_for = xprtrdma_selector_review(&link->active->selector,
						   READ_ONCE(link->takes_callbacks),
						   READ_ONCE(link->rdma_calls));
	link->awaits_successor = false;
	/* Alone it would have to let go first, and the rail that it is sent to may be dead. */
	if (link->moves_for == RPCRDMA_CAUSE_RECONNECT_ASKED && spare_has_calls)
		xprtrdma_move_call_off(link);
	if (!link->moves_for || !xprtrdma_roles_claim_spare(&link->roles, spare_has_calls))
		return;
	xprtrdma_selector_succeed(&spare->selector, &link->active->selector);
	/* A rail that is down or deleted gets no more calls, whatever becomes of the next. */
	link->awaits_successor = link->moves_for != RPCRDMA_CAUSE_RAIL_DOWN &&
				 link->moves_for != RPCRDMA_CAUSE_RAIL_DELETED;
}

/* Returns true if the rail has been deleted, which then is the reason. */
static bool xprtrdma_move_note_deletion(struct xprtrdma_link *link)
{
	if (!xprtrdma_selector_has_lost_rail(&link->active->selector))
		return false;
	link->moves_for = RPCRDMA_CAUSE_RAIL_DELETED;
	link->awaits_successor = false;
	return true;
}

/* At each watch. */
void xprtrdma_move_review(struct xprtrdma_link *link)
{
	lockdep_assert_held(&link->roles_mutex);
	if (!link->moves_for ||
	    (link->moves_for == RPCRDMA_CAUSE_RAIL_DELETED && !link->roles.has_successor))
		xprtrdma_move_begin(link);
	if (!link->moves_for)
		return;
	xprtrdma_move_note_deletion(link);
	if (link->awaits_successor && !link->roles.has_successor)
		xprtrdma_move_call_off(link);
	else if (!link->awaits_successor || link->roles.phase[!link->roles.active] == XPRTRDMA_OPEN)
		xprtrdma_path_move(link->active, link->moves_for);
}

/*
 * Abandoned calls count too, as they could still run. So do our replies to callbacks,
 * and calls that are bound to this path and have yet to be resent.
 */
void xprtrdma_move_check_quiet(struct xprtrdma_link *link)
{
	spin_lock(&link->lock);
	if (link->leaving && !link->callbacks && !link->active->selector.bound.calls) {
		struct xprtrdma_traffic traffic = xprtrdma_conn_traffic(link->leaving);

		if (!traffic.calls && !traffic.callbacks)
			xprtrdma_conn_raise(link->leaving, XPRTRDMA_ON_QUIET);
	}
	spin_unlock(&link->lock);
}

static void xprtrdma_move_set_leaving(struct xprtrdma_link *link, struct xprtrdma_conn *conn)
{
	spin_lock(&link->lock);
	WRITE_ONCE(link->leaving, conn);
	spin_unlock(&link->lock);
}

/* With the send mutex held, no call is on its way in. */
void xprtrdma_move_hold(struct xprtrdma_link *link)
{
	lockdep_assert_held(&link->roles_mutex);
	mutex_lock(&link->send_mutex);
	xprtrdma_move_set_leaving(link, link->open);
	mutex_unlock(&link->send_mutex);
	xprtrdma_move_check_quiet(link);
}

/* The successor's connection, if that is open and the move is worth more than waiting. */
static struct xprtrdma_conn *xprtrdma_move_pressing_to(struct xprtrdma_link *link)
{
	return xprtrdma_move_is_pressing(link) && link->roles.has_successor ? link->open_spare : NULL;
}

/*
 * The replies are late. The administrator's word is worth resending their calls, and so is
 * a pressing move if that does no harm. Calls that would then wait for their rail stay
 * where they are. If that is gone, new ones are held back until the spare can take them.
 */
void xprtrdma_move_stop_waiting(struct xprtrdma_link *link)
{
	bool is_deleted = xprtrdma_move_note_deletion(link);
	struct xprtrdma_conn *next = xprtrdma_move_pressing_to(link);
	struct xprtrdma_path *path = link->active;
	bool needs_source = xprtrdma_resend_needs_source(link, path);

	lockdep_assert_held(&link->roles_mutex);
	if (link->moves_for == RPCRDMA_CAUSE_RECONNECT_ASKED || (is_deleted && !needs_source) ||
	    (next && xprtrdma_resend_is_harmless(link, path, next))) {
		xprtrdma_conn_fault(path->conn, (struct rpcrdma_cause){ link->moves_for });
	} else if ((is_deleted || (next && needs_source)) && xprtrdma_roles_retire(&link->roles)) {
		/* A task that is woken meanwhile can miss its reply, and send the call again. */
		xprtrdma_resend_bind_all(link, path);
	} else if (!is_deleted) {
		xprtrdma_move_call_off(link);
		xprtrdma_move_set_leaving(link, NULL);
		rpc_wake_up(&link->parked);
	}
}

/*
 * The active connection is fenced. If its rail is sound, its changing calls are resent there:
 * under Kerberos even our server runs one again that comes from another address.
 */
void xprtrdma_move_note_end(struct xprtrdma_link *link, const struct rpcrdma_cause *cause)
{
	lockdep_assert_held(&link->roles_mutex);
	if (!rpcrdma_cause_is_move(cause) && !rpcrdma_cause_blames_path(cause) &&
	    !xprtrdma_move_note_deletion(link) &&
	    xprtrdma_resend_has_changing(link, link->active))
		xprtrdma_roles_dismiss_successor(&link->roles);
	link->moves_for = RPCRDMA_CAUSE_NONE;
}
