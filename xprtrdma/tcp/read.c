// SPDX-License-Identifier: GPL-2.0
/*
 * From the socket to the owner: replies, and callbacks on the same stream.
 * This runs in the connection's work, one record at a time.
 */
#include "base/workqueues.h"
#include "conn/calls.h"
#include "read.h"
#include "write.h"

/* Then writing gets its turn, and so does the fence. */
#define STEPS_AT_ONCE 64

static void xprtrdma_read_reply(struct xprtrdma_conn *conn, u32 xid,
				const struct xprtrdma_answer *answer)
{
	struct xprtrdma_pending_entry *call;

	spin_lock(&conn->lock);
	call = xprtrdma_pending_find(&conn->pending, xid);
	conn->owner->counters.bad_xids += !call;
	spin_unlock(&conn->lock);
	if (!call)
		return;
	xprtrdma_calls_complete(conn, call, answer);
	kfree(container_of(call, struct xprtrdma_tcp_call, entry));
	xprtrdma_conn_note_room(conn);
}

static void xprtrdma_read_record(struct xprtrdma_tcp_conn *tcp)
{
	const struct xprtrdma_answer message = { tcp->reader.pages, .length = tcp->reader.length };
	struct rpcrdma_cursor cursor = { message.pages, .end = message.length };
	u32 xid = rpcrdma_get(&cursor);
	u32 direction = rpcrdma_get(&cursor);
	struct xprtrdma_conn *conn = &tcp->base;

	if (cursor.overrun || rpcrdma_pad(message.length) || direction > RPC_REPLY) {
		conn->owner->counters.bad_replies++;
		xprtrdma_conn_fault(conn, RPCRDMA_CAUSE(BAD_REPLY, .xid = xid));
	} else if (direction == RPC_REPLY) {
		xprtrdma_read_reply(conn, xid, &message);
	} else if (conn->owner->ops) {
		conn->owner->ops->on_callback(conn, xid, &message);
	}
}

static void xprtrdma_read_note_bytes(struct xprtrdma_conn *conn)
{
	spin_lock(&conn->lock);
	xprtrdma_conn_note_heard(conn);
	conn->waiting_since = conn->heard_at;
	spin_unlock(&conn->lock);
}

void xprtrdma_read_available(struct xprtrdma_tcp_conn *conn)
{
	u32 step;

	for (step = 0; !xprtrdma_conn_has_failed(&conn->base); step++) {
		int received;

		if (step == STEPS_AT_ONCE) {
			mod_delayed_work(xprtrdma_workqueue, &conn->work, 0);
			return;
		}
		received = xprtrdma_record_read(&conn->reader, &conn->socket);
		if (received < 0)
			xprtrdma_tcp_fail(conn, received);
		if (received <= 0)
			return;
		if (!step)
			xprtrdma_read_note_bytes(&conn->base);
		if (conn->reader.is_whole)
			xprtrdma_read_record(conn);
	}
}
