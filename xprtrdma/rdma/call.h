/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_CALL_H
#define XPRTRDMA_RDMA_CALL_H

#include "mr.h"

enum { XPRTRDMA_READ_CHUNK, XPRTRDMA_WRITE_CHUNK, XPRTRDMA_REPLY_CHUNK, XPRTRDMA_CHUNKS };

/* One transmission of an RPC. It belongs to a connection, and can outlive its task. */
struct xprtrdma_call {
	struct xprtrdma_pending_entry entry;
	struct list_head slow_reply;	/* on conn->slow_replies */
	bool has_chunks;		/* or may have, if marshalling failed */
	u32 head_room;			/* for the rest of a reply that uses the Write chunk */
	struct xprtrdma_chunk chunks[XPRTRDMA_CHUNKS];
	struct xprtrdma_work registration;
	struct xprtrdma_work invalidation;
	struct xprtrdma_send *send;	/* until it is posted */
	struct xprtrdma_receive *receive;	/* once its reply has come */
	struct xprtrdma_answer answer;
};

/* Most calls have no chunks, and should not pay for them. */
#define xprtrdma_for_each_chunk(chunk, call) \
	for ((chunk) = (call)->chunks; \
	     (call)->has_chunks && (chunk) < (call)->chunks + XPRTRDMA_CHUNKS; (chunk)++)

struct xprtrdma_call *xprtrdma_call_find(struct xprtrdma_rdma_conn *conn, u32 xid);
void xprtrdma_call_unmap(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call);
void xprtrdma_call_put(struct xprtrdma_rdma_conn *conn, struct xprtrdma_call *call);

/* Once the queue pair is gone. */
void xprtrdma_call_unmap_all(struct xprtrdma_rdma_conn *conn);
void xprtrdma_call_free_all(struct xprtrdma_rdma_conn *conn);

#endif
