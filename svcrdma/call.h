/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_CALL_H
#define SVCRDMA_CALL_H

#include "job.h"

/* Where a call's time has gone. Whoever has the call adds to it. */
struct svcrdma_times {
	ktime_t began, counted_until;
	ktime_t pull, queue, service;
};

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
	struct svcrdma_times times;
	struct svcrdma_job pull;	/* its message is the RPC call, pulled or not */
	u32 window;			/* its share of conn->window */
	struct svcrdma_running *running;	/* these three are replay.c's */
	u32 slot;
	bool is_resent;
	bool is_secure;
	struct svcrdma_payload payloads[RPCRDMA_MAX_CHUNKS];
	u32 payload_count;
};

/* Adds the time that is not yet counted to @phase, one of call->times. */
static inline void svcrdma_call_count_time(struct svcrdma_call *call, ktime_t *phase)
{
	ktime_t now = ktime_get();

	*phase += now - call->times.counted_until;
	call->times.counted_until = now;
}

void svcrdma_call_put(struct svcrdma_call *call);
void svcrdma_call_post(struct svcrdma_call *call);
void svcrdma_call_recycle(struct svcrdma_call *call);
void svcrdma_call_remove(struct svcrdma_call *call);
void svcrdma_call_trim(struct svcrdma_conn *conn);
void svcrdma_call_ready(struct svcrdma_call *call);
struct svcrdma_call *svcrdma_call_take(struct svcrdma_conn *conn);
void svcrdma_call_free_all(struct svcrdma_conn *conn);

#endif
