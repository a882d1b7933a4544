// SPDX-License-Identifier: GPL-2.0
/*
 * What a connection tells its owner: its events, its cause and its traffic.
 *
 * Handlers only record what happened and wake the owner's worker, which looks at
 * its current connection alone. A late event therefore does nothing.
 */
#include "base/trace.h"
#include "base/tunables.h"
#include "base/workqueues.h"
#include "conn.h"

static atomic_t xprtrdma_last_conn_id;

struct xprtrdma_conn *xprtrdma_conn_create(const struct xprtrdma_protocol *protocol,
					   struct xprtrdma_conn_owner *owner,
					   const struct xprtrdma_conn_params *params,
					   const struct rpcrdma_identity *identity)
{
	struct xprtrdma_conn *conn = protocol->alloc();

	if (!conn)
		return NULL;
	conn->protocol = protocol;
	conn->owner = owner;
	conn->params = *params;
	conn->id = atomic_inc_return(&xprtrdma_last_conn_id);
	conn->created_at = xprtrdma_now();
	conn->identity = *identity;
	conn->identity.conn = conn->id;
	spin_lock_init(&conn->cause_lock);
	spin_lock_init(&conn->lock);
	xprtrdma_pending_init(&conn->pending, params->credits);
	atomic_inc(&owner->conns);
	return conn;
}

/* From here on it can be sent on, and needs the fence. */
void xprtrdma_conn_establish(struct xprtrdma_conn *conn)
{
	WRITE_ONCE(conn->established, true);
	if (!xprtrdma_conn_is_tcp(conn))
		trace_xprtrdma_inline_thresh(conn->id, &conn->agreed);
}

void xprtrdma_conn_probe(struct xprtrdma_conn *conn)
{
	spin_lock(&conn->lock);
	conn->probing = true;
	spin_unlock(&conn->lock);
	conn->protocol->probe(conn);
}

void xprtrdma_conn_shut(struct xprtrdma_conn *conn)
{
	spin_lock(&conn->lock);
	conn->shut = true;
	spin_unlock(&conn->lock);
	conn->protocol->shut(conn);
}

void xprtrdma_conn_raise(struct xprtrdma_conn *conn, enum xprtrdma_event event)
{
	/* Unlike set_bit(), this orders what the event announces before the event. */
	if (!test_and_set_bit(event, &conn->events))
		mod_delayed_work(xprtrdma_workqueue, &conn->owner->worker, 0);
}

void xprtrdma_conn_fault(struct xprtrdma_conn *conn, struct rpcrdma_cause cause)
{
	unsigned long flags;
	bool first;

	/* A rejection flushes first. Its event follows, or else the deadline. */
	if (!cause.reason || (cause.reason == RPCRDMA_CAUSE_FLUSHED && !READ_ONCE(conn->established)))
		return;
	spin_lock_irqsave(&conn->cause_lock, flags);
	first = !conn->cause.reason;
	if (rpcrdma_cause_replaces(cause.reason, conn->cause.reason))
		conn->cause = cause;
	spin_unlock_irqrestore(&conn->cause_lock, flags);
	if (first)
		xprtrdma_conn_raise(conn, XPRTRDMA_ON_FAULT);
}

struct rpcrdma_cause xprtrdma_conn_cause(struct xprtrdma_conn *conn)
{
	struct rpcrdma_cause cause;

	spin_lock_irq(&conn->cause_lock);
	cause = conn->cause;
	spin_unlock_irq(&conn->cause_lock);
	return cause;
}

struct rpcrdma_identity xprtrdma_conn_identity(struct xprtrdma_conn *conn)
{
	struct rpcrdma_identity identity;

	spin_lock(&conn->lock);
	identity = conn->identity;
	spin_unlock(&conn->lock);
	return identity;
}

struct xprtrdma_traffic xprtrdma_conn_traffic(struct xprtrdma_conn *conn)
{
	const struct xprtrdma_pending_entry *oldest;
	struct xprtrdma_traffic traffic;

	spin_lock(&conn->lock);
	oldest = list_first_entry_or_null(&conn->pending.entries, struct xprtrdma_pending_entry,
					  node);
	traffic = (struct xprtrdma_traffic){
		.calls = conn->pending.count,
		.callbacks = conn->callbacks,
		.credits = conn->pending.granted,
		.probes = conn->probes,
		.oldest_sent_at = oldest ? oldest->sent_at : 0,
		.served = conn->served,
		.heard_at = conn->heard_at,
		.quiet_since = conn->quiet_since,
		.waiting_since = conn->waiting_since,
		.sender_waits = conn->sender_waits,
	};
	spin_unlock(&conn->lock);
	return traffic;
}

bool xprtrdma_conn_may_probe(const struct xprtrdma_conn *conn)
{
	return xprtrdma_tunable(probe_after_ms) && !conn->params.probes_refused;
}

/* For a connection that was established. */
bool xprtrdma_conn_was_hung_up(struct xprtrdma_conn *conn)
{
	struct rpcrdma_cause cause = xprtrdma_conn_cause(conn);

	return rpcrdma_cause_is_hangup(&cause, conn->is_iwarp);
}

void xprtrdma_conn_note_heard(struct xprtrdma_conn *conn)
{
	lockdep_assert_held(&conn->lock);
	conn->heard_at = xprtrdma_now();
	conn->quiet_since = conn->heard_at;
	if (conn->probing)
		xprtrdma_conn_raise(conn, XPRTRDMA_ON_HEARD);
	conn->probing = false;
}

void xprtrdma_conn_note_full(struct xprtrdma_conn *conn)
{
	lockdep_assert_held(&conn->lock);
	conn->sender_waits = true;
	if (conn->owner->ops)
		conn->owner->ops->on_full(conn);
}
