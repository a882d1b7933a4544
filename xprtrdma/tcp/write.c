// SPDX-License-Identifier: GPL-2.0
/*
 * All that is sent over TCP. Each message is copied once, into pages that the socket then
 * takes as it has room. So no packet refers to SUNRPC's memory, and no task waits for a fence.
 */
#include "base/trace.h"
#include "conn/calls.h"
#include "write.h"

/* Calls wait while so much is not yet in the socket. */
#define MAX_UNWRITTEN		RPCRDMA_MAX_PAYLOAD
#define NULL_CALL_SIZE		(10 * XDR_UNIT)
/* About what TCP puts into one buffer. */
#define PIECES			16

struct xprtrdma_tcp_record {
	struct list_head node;
	struct rpcrdma_pages memory;
	u32 length;			/* with the marker */
	u32 filled;			/* all of it, by the time that write_mutex is let go */
	u32 written;
};

static void xprtrdma_write_free_record(struct xprtrdma_tcp_record *record)
{
	rpcrdma_pages_free(&record->memory);
	kfree(record);
}

/* Without a @message, for the greeting. */
static struct xprtrdma_tcp_record *xprtrdma_write_alloc_record(const struct xdr_buf *message)
{
	struct xprtrdma_tcp_record *record = kzalloc(sizeof(*record), XPRTRDMA_GFP);
	u32 length = message ? message->len : NULL_CALL_SIZE;

	if (!record)
		return NULL;
	record->length = XDR_UNIT + length;
	if (rpcrdma_pages_alloc(&record->memory, record->length, XPRTRDMA_GFP)) {
		xprtrdma_write_free_record(record);
		return NULL;
	}
	rpcrdma_put(&(struct rpcrdma_cursor){ record->memory.pages, .end = XDR_UNIT },
		    XPRTRDMA_LAST_FRAGMENT | length);
	record->filled = message ? XDR_UNIT : record->length;
	return record;
}

/* Copies a slice, or all that is left if the socket lags. Returns true if there is more. */
static bool xprtrdma_write_fill(struct xprtrdma_tcp_record *record, const struct xdr_buf *message)
{
	u32 end = min_t(u32, record->length, round_up(record->filled + 1, PIECES * PAGE_SIZE));

	if (record->written + XDR_UNIT < record->filled)
		end = record->length;
	rpcrdma_copy_from_xdr(record->memory.pages, record->filled, message, record->filled - XDR_UNIT,
			      end - record->filled);
	record->filled = end;
	return end < record->length;
}

static int xprtrdma_write_pages(struct xprtrdma_tcp_conn *conn, struct xprtrdma_tcp_record *record)
{
	struct bio_vec pieces[PIECES];
	u32 count, at = record->written;

	for (count = 0; count < PIECES && at < record->filled; count++) {
		pieces[count] = (struct bio_vec){
			.bv_page = record->memory.pages[at / PAGE_SIZE],
			.bv_offset = at % PAGE_SIZE,
			.bv_len = min_t(u32, record->filled - at, PAGE_SIZE - at % PAGE_SIZE),
		};
		at += pieces[count].bv_len;
	}
	return xprtrdma_socket_send(&conn->socket, pieces, count, at - record->written,
				    at < record->length);
}

/* Returns true if a sender has been waiting for this. */
static bool xprtrdma_write_flush(struct xprtrdma_tcp_conn *conn)
{
	struct xprtrdma_tcp_record *record;
	bool has_room;
	u32 total = 0;

	lockdep_assert_held(&conn->write_mutex);
	while ((record = list_first_entry_or_null(&conn->unwritten, typeof(*record), node)) &&
	       record->written < record->filled) {
		int sent = xprtrdma_write_pages(conn, record);

		if (sent < 0)
			xprtrdma_tcp_fail(conn, sent);
		else if (!sent)
			xprtrdma_tcp_look_later(conn);
		if (sent <= 0)
			break;
		total += sent;
		record->written += sent;
		if (record->written == record->length) {
			list_del(&record->node);
			xprtrdma_write_free_record(record);
		}
	}

	spin_lock(&conn->base.lock);
	conn->unwritten_bytes -= total;
	has_room = total && conn->base.sender_waits && conn->unwritten_bytes < MAX_UNWRITTEN;
	if (has_room)
		conn->base.sender_waits = false;
	spin_unlock(&conn->base.lock);
	return has_room;
}

void xprtrdma_write_resume(struct xprtrdma_tcp_conn *conn)
{
	bool has_room;

	mutex_lock(&conn->write_mutex);
	has_room = xprtrdma_write_flush(conn);
	mutex_unlock(&conn->write_mutex);
	if (has_room)
		xprtrdma_conn_note_room(&conn->base);
}

/* The start of a long message is on its way while the rest is copied. */
static void xprtrdma_write_submit(struct xprtrdma_tcp_conn *conn, struct xprtrdma_tcp_record *record,
				  const struct xdr_buf *message)
{
	bool has_room = false, has_more;

	spin_lock(&conn->base.lock);
	conn->unwritten_bytes += record->length;
	spin_unlock(&conn->base.lock);

	mutex_lock(&conn->write_mutex);
	list_add_tail(&record->node, &conn->unwritten);
	do {
		has_more = message && xprtrdma_write_fill(record, message);
		has_room |= xprtrdma_write_flush(conn);
	} while (has_more);
	mutex_unlock(&conn->write_mutex);
	if (has_room)
		xprtrdma_conn_note_room(&conn->base);
}

/* TCP has no credits, but ours bound the calls that tasks have abandoned. */
static bool xprtrdma_write_has_room(struct xprtrdma_tcp_conn *conn, bool is_call)
{
	struct xprtrdma_conn *base = &conn->base;
	bool has_room;

	spin_lock(&base->lock);
	has_room = conn->unwritten_bytes < MAX_UNWRITTEN &&
		   (!is_call ||
		    (!xprtrdma_conn_has_failed(base) && xprtrdma_pending_has_credit(&base->pending)));
	if (!has_room)
		xprtrdma_conn_note_full(base);
	spin_unlock(&base->lock);
	return has_room;
}

static struct xprtrdma_tcp_call *xprtrdma_write_begin(struct xprtrdma_tcp_conn *conn, u32 xid,
						      u32 timeout_ms, const struct xdr_buf *message)
{
	struct xprtrdma_tcp_call *call;

	if (!xprtrdma_write_has_room(conn, true))
		return ERR_PTR(-EAGAIN);
	call = kzalloc(sizeof(*call), XPRTRDMA_GFP);
	if (call)
		call->record = xprtrdma_write_alloc_record(message);
	if (!call || !call->record) {
		kfree(call);
		conn->base.owner->counters.failed_marshals++;
		return ERR_PTR(-ENOBUFS);
	}
	call->message = message;
	call->entry.xid = xid;
	call->entry.timeout_ms = timeout_ms;
	conn->base.owner->counters.bytes_copied_out += call->record->length;
	return call;
}

struct xprtrdma_pending_entry *xprtrdma_write_prepare(struct xprtrdma_conn *base,
						      const struct xprtrdma_request *request)
{
	const struct rpc_rqst *rqst = request->rqst;
	struct xprtrdma_tcp_call *call;

	if (WARN_ON_ONCE(request->is_gpu))
		return ERR_PTR(-EOPNOTSUPP);
	call = xprtrdma_write_begin(xprtrdma_tcp_of(base), be32_to_cpu(rqst->rq_xid),
				    request->timeout_ms, &rqst->rq_snd_buf);
	return IS_ERR(call) ? ERR_CAST(call) : &call->entry;
}

/* Once the call is pending, a reply can free it. Its message stays: SUNRPC pins what it sends. */
void xprtrdma_write_post(struct xprtrdma_conn *base, struct xprtrdma_pending_entry *entry)
{
	const struct xprtrdma_tcp_call *call = container_of(entry, struct xprtrdma_tcp_call, entry);
	struct xprtrdma_tcp_record *record = call->record;
	const struct xdr_buf *message = call->message;

	spin_lock(&base->lock);
	xprtrdma_calls_add(base, entry);
	spin_unlock(&base->lock);
	xprtrdma_write_submit(xprtrdma_tcp_of(base), record, message);
}

int xprtrdma_write_own_call(struct xprtrdma_conn *base, const struct xprtrdma_own_call *own)
{
	struct xprtrdma_tcp_call *call = xprtrdma_write_begin(xprtrdma_tcp_of(base), own->xid,
							      own->timeout_ms, own->message);

	if (IS_ERR(call))
		return PTR_ERR(call);
	call->entry.is_own = true;
	if (!own->message)
		rpcrdma_put_null_call(&(struct rpcrdma_cursor){ call->record->memory.pages, XDR_UNIT,
								call->record->length },
				      own->xid, own->program, own->version);
	xprtrdma_write_post(base, &call->entry);
	return 0;
}

/* A stream has no way to refuse a callback, so the server's own timeout has to. */
int xprtrdma_write_callback_reply(struct xprtrdma_conn *base, u32 xid, const struct xdr_buf *reply)
{
	struct xprtrdma_tcp_conn *conn = xprtrdma_tcp_of(base);
	struct xprtrdma_tcp_record *record;

	if (!reply)
		return 0;
	if (!xprtrdma_write_has_room(conn, false))
		return -EAGAIN;
	record = xprtrdma_write_alloc_record(reply);
	if (!record)
		return -ENOBUFS;
	trace_xprtrdma_cb_reply(base->id, xid, reply->len);
	xprtrdma_write_submit(conn, record, reply);
	return 0;
}

/* Nobody else can find the connection any more. */
void xprtrdma_write_free_all(struct xprtrdma_tcp_conn *conn)
{
	struct xprtrdma_tcp_record *record, *next_record;
	struct xprtrdma_tcp_call *call, *next_call;

	list_for_each_entry_safe(record, next_record, &conn->unwritten, node)
		xprtrdma_write_free_record(record);
	list_for_each_entry_safe(call, next_call, &conn->base.pending.entries, entry.node)
		kfree(call);
}
