/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_CALL_H
#define XPRTRDMA_CALL_H

#include "mr.h"
#include "slot.h"

enum { XPRTRDMA_READ_CHUNK, XPRTRDMA_WRITE_CHUNK, XPRTRDMA_REPLY_CHUNK, XPRTRDMA_CHUNKS };

/* A checked reply, kept while the call's keys are invalidated. */
struct xprtrdma_answer {
	struct xprtrdma_receive *receive;
	struct page *const *pages;	/* of the Receive, or of the Reply chunk */
	u32 offset;
	u32 length;
	u32 placed;			/* bytes in the Write chunk */
	u32 error;			/* enum rpcrdma_error, or zero */
};

/* One transmission of an RPC. It belongs to a connection, and can outlive its task. */
struct xprtrdma_call {
	struct xprtrdma_pending_entry entry;
	struct list_head long_reply;	/* on conn->long_replies */
	struct xprtrdma_slot *slot;	/* under link->lock; NULL if no task waits for it */
	u32 timeout_ms;			/* applies once no task waits for it */
	bool is_greeting;
	bool exposes_pages;		/* a chunk covers SUNRPC's pages, not our own */
	u32 head_room;			/* for the rest of a reply that uses the Write chunk */
	struct xprtrdma_chunk chunks[XPRTRDMA_CHUNKS];
	struct xprtrdma_work registration;
	struct xprtrdma_work invalidation;
	struct xprtrdma_answer answer;
};

#define xprtrdma_for_each_chunk(chunk, call) \
	for ((chunk) = (call)->chunks; (chunk) < (call)->chunks + XPRTRDMA_CHUNKS; (chunk)++)

int xprtrdma_call_prealloc(struct xprtrdma_conn *conn);
void xprtrdma_call_free_all(struct xprtrdma_conn *conn);
void xprtrdma_call_unmap(struct xprtrdma_conn *conn, struct xprtrdma_call *call);
void xprtrdma_call_put(struct xprtrdma_conn *conn, struct xprtrdma_call *call);
bool xprtrdma_call_any_would_bind(struct xprtrdma_conn *conn);
void xprtrdma_call_timed_out(struct rpc_xprt *xprt, struct rpc_task *task);

/* With link->send_mutex held. */
void xprtrdma_call_greet(struct xprtrdma_conn *conn);
int xprtrdma_call_send(struct xprtrdma_conn *conn, struct rpc_rqst *rqst);

/* With link->lock held. */
struct xprtrdma_call *xprtrdma_call_find(struct xprtrdma_conn *conn, u32 xid);
void xprtrdma_call_complete(struct xprtrdma_conn *conn, struct xprtrdma_call *call);
bool xprtrdma_call_abandon(struct xprtrdma_conn *conn, struct rpc_rqst *rqst);
struct rpcrdma_cause xprtrdma_call_find_overdue(struct xprtrdma_conn *conn, u64 now);

#endif
