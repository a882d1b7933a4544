// SPDX-License-Identifier: GPL-2.0
/*
 * NULL calls of any size. Servers ignore what follows a NULL's empty arguments,
 * so a call is made large with zeroes. A reply is made large with a Write chunk
 * of many segments, which the server returns unused (RFC 8166, 4.3.2).
 */
#include <errno.h>
#include <poll.h>
#include <rpcrdma/wire.h>

#include "base/deadline.h"
#include "null.h"

#define RPC_CALL	0
#define RPC_REPLY	1
#define RPC_VERSION	2
#define NFS_PROGRAM	100003
/* A server without this version says so, which is as good an answer as any. */
#define NFS_VERSION	3
#define SMALL_REPLY	(RPCRDMA_MIN_HEADER + 24)
#define SEND_ID		SESSION_RECEIVES
#define MAX_PAGES	(SESSION_MAX_CALL / PAGE_SIZE + 1)

/* The wire format's helpers want a message as a vector of pages. */
static struct rpcrdma_cursor cursor_over(u8 *buffer, u32 length, struct page **pages)
{
	for (u32 i = 0; i * PAGE_SIZE < length; i++)
		pages[i] = (struct page *)(buffer + i * PAGE_SIZE);
	return (struct rpcrdma_cursor){ .pages = pages, .end = length };
}

/* As many as make a reply of @size bytes, if both messages can still go inline. */
static u32 segments_for(const struct session *session, unsigned int size)
{
	u32 room = min(session->agreed.send_size - SESSION_SMALL_CALL,
		       session->agreed.receive_size - SMALL_REPLY);
	u32 wanted = size - SMALL_REPLY + RPCRDMA_SEGMENT_SIZE - 1;

	return (min(wanted, room) - rpcrdma_write_chunk_size(0)) / RPCRDMA_SEGMENT_SIZE;
}

static void put_header(struct rpcrdma_cursor *cursor, const struct session *session, u32 segments)
{
	struct rpcrdma_segment unused = { session->mr->rkey, RPCRDMA_WORD,
					  (uintptr_t)session->buffers->call };

	rpcrdma_put_fixed(cursor, session->xid, RPCRDMA_VERSION, 1, RPCRDMA_MSG);
	rpcrdma_put(cursor, 0);
	if (segments) {
		rpcrdma_put(cursor, 1);
		rpcrdma_put(cursor, segments);
	}
	while (segments--)
		rpcrdma_put_segment(cursor, unused);
	rpcrdma_put(cursor, 0);
	rpcrdma_put(cursor, 0);
}

static struct ibv_sge encode_inline(struct session *session, unsigned int size, u32 segments)
{
	const u32 words[] = { session->xid, RPC_CALL, RPC_VERSION, NFS_PROGRAM, NFS_VERSION };
	struct page *pages[MAX_PAGES];
	struct rpcrdma_cursor cursor = cursor_over(session->buffers->call, size, pages);

	memset(session->buffers->call, 0, size);
	put_header(&cursor, session, segments);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		rpcrdma_put(&cursor, words[i]);
	/* The procedure and AUTH_NONE are all zeroes, as is the padding. */
	return (struct ibv_sge){ (uintptr_t)session->buffers->call, size, session->mr->lkey };
}

/* The server fetches the RPC message from a Read chunk at position zero (RFC 8166, 3.5.3). */
static struct ibv_sge encode_long(struct session *session, struct ibv_sge call)
{
	struct rpcrdma_segment message = { session->mr->rkey, call.length - RPCRDMA_MIN_HEADER,
					   call.addr + RPCRDMA_MIN_HEADER };
	u8 *header = session->buffers->long_call_header;
	struct page *pages[MAX_PAGES];
	struct rpcrdma_cursor cursor = cursor_over(header, RPCRDMA_MIN_INLINE, pages);

	rpcrdma_put_fixed(&cursor, session->xid, RPCRDMA_VERSION, 1, RPCRDMA_NOMSG);
	rpcrdma_put(&cursor, 1);
	rpcrdma_put(&cursor, 0);
	rpcrdma_put_segment(&cursor, message);
	for (int list = 0; list < 3; list++)
		rpcrdma_put(&cursor, 0);
	return (struct ibv_sge){ (uintptr_t)header, cursor.offset, call.lkey };
}

static bool take_reply(struct session *session, const struct ibv_wc *completion)
{
	struct page *pages[MAX_PAGES];
	struct rpcrdma_header header;

	cursor_over(session->buffers->replies[completion->wr_id], completion->byte_len, pages);
	if (rpcrdma_decode(&header, pages, 0, completion->byte_len) != RPCRDMA_DECODED ||
	    header.xid != session->xid)
		return session_fail(session, RPCRDMA_CAUSE_BAD_REPLY, 0);
	if (header.type == RPCRDMA_ERROR)
		return session_fail(session, header.error == RPCRDMA_ERR_VERS ?
				    RPCRDMA_CAUSE_ERR_VERS : RPCRDMA_CAUSE_ERR_CHUNK, 0);
	if (!rpcrdma_carries(&header, RPC_REPLY))
		return session_fail(session, RPCRDMA_CAUSE_BAD_REPLY, 0);
	session->credits = header.credits;
	session->reply_size = completion->byte_len;
	return session_post_receive(session, completion->wr_id);
}

static bool await_completion(struct session *session, struct ibv_wc *completion, int64_t deadline)
{
	struct pollfd channels[] = { { .fd = session->completions->fd, .events = POLLIN },
				     { .fd = session->events->fd, .events = POLLIN } };
	struct ibv_cq *cq;
	void *context;
	int found;

	for (;;) {
		found = ibv_req_notify_cq(session->cq, 0) ? -1 :
			ibv_poll_cq(session->cq, 1, completion);
		if (found)
			break;
		/* No event is good news on an open connection, so this one becomes the cause. */
		if (channels[1].revents &&
		    !session_await(session, RDMA_CM_EVENT_ESTABLISHED, deadline))
			return false;
		if (!deadline_left_ms(deadline) ||
		    !poll(channels, ARRAY_SIZE(channels), deadline_left_ms(deadline)))
			return session_fail(session, RPCRDMA_CAUSE_NO_ANSWER, 0);
		if (channels[0].revents && !ibv_get_cq_event(session->completions, &cq, &context))
			ibv_ack_cq_events(cq, 1);
	}
	if (found < 0)
		return session_fail(session, RPCRDMA_CAUSE_CQ_ERR, 0);
	if (completion->status == IBV_WC_SUCCESS)
		return true;
	session_fail(session, completion->status == IBV_WC_WR_FLUSH_ERR ?
		     RPCRDMA_CAUSE_FLUSHED : RPCRDMA_CAUSE_COMPLETION, 0);
	session->cause.status = completion->status;
	return false;
}

bool session_declined(const struct session *session, unsigned int size)
{
	return size <= SESSION_SAFE_SIZE || session->cause.reason == RPCRDMA_CAUSE_ERR_CHUNK;
}

int64_t session_call(struct session *session, enum direction large, unsigned int size,
		     int64_t deadline)
{
	u32 segments = large == TO_CLIENT ? segments_for(session, size) : 0;
	struct ibv_sge message;
	struct ibv_send_wr request = { .wr_id = SEND_ID, .sg_list = &message, .num_sge = 1,
				       .opcode = IBV_WR_SEND }, *bad;
	int64_t start = clock_us(), round_trip = -1;
	bool sent = false;
	int error;

	session->xid++;
	session->call_size = segments ? SESSION_SMALL_CALL + rpcrdma_write_chunk_size(segments) :
					size;
	message = encode_inline(session, session->call_size, segments);
	if (session->call_size > session->agreed.send_size)
		message = encode_long(session, message);
	error = ibv_post_send(session->id->qp, &request, &bad);
	if (error) {
		session_fail(session, RPCRDMA_CAUSE_POST_FAILED, -error);
		return -1;
	}
	while (!sent || round_trip < 0) {
		struct ibv_wc completion;

		if (!await_completion(session, &completion, deadline))
			return -1;
		if (completion.wr_id == SEND_ID)
			sent = true;
		else if (take_reply(session, &completion))
			round_trip = clock_us() - start;
		else
			return -1;
	}
	return round_trip;
}
