/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_RECEIVE_H
#define SVCRDMA_RECEIVE_H

#include "queue.h"

/*
 * A Receive buffer, and the call that it holds. It is posted again just ahead of
 * the reply, so it stands for one credit. All of the call's chunk state is here,
 * because nfsd may defer a call and finish it on another thread.
 */
struct svcrdma_call {
	struct svcrdma_conn *conn;
	struct kref ref;		/* the connection's, and nfsd's while it has the call */
	struct list_head sibling;	/* on conn->calls */
	struct list_head node;		/* arrived, ready, running or parked */
	struct rpcrdma_receive receive;
	struct rpcrdma_header header;
	unsigned long arrived_at;	/* zero while it is posted */
	struct svcrdma_job pull;	/* its message is the RPC call, pulled or not */
	u32 window;			/* its share of conn->window */
	struct svcrdma_running *running;	/* these three are replay.c's */
	u32 slot;
	bool is_resent;
	bool is_secure;
	struct svcrdma_payload payloads[RPCRDMA_MAX_CHUNKS];
	u32 payload_count;
};

void svcrdma_call_put(struct svcrdma_call *call);
void svcrdma_receive_ready(struct svcrdma_call *call);
int svcrdma_receive_from(struct svc_rqst *rqstp);
void svcrdma_receive_mark_secure(struct svc_rqst *rqstp);
void svcrdma_receive_release(struct svc_xprt *xprt, void *context);
void svcrdma_receive_free_all(struct svcrdma_conn *conn);

/* With conn->mutex held. */
int svcrdma_receive_prealloc(struct svcrdma_conn *conn, u32 count);
void svcrdma_receive_recycle(struct svcrdma_call *call);

#endif
