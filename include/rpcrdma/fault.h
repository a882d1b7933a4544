/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The RDMA core's completions and events, as causes.
 */
#ifndef RPCRDMA_FAULT_H
#define RPCRDMA_FAULT_H

#include <rdma/ib_cm.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>
#include <rpcrdma/cause.h>
#include <rpcrdma/features.h>

#define RPCRDMA_CAUSE(name, ...) \
	((struct rpcrdma_cause){ .reason = RPCRDMA_CAUSE_##name, __VA_ARGS__ })

/* Of a failed completion only the status is valid, so the caller says what it was for. */
static inline struct rpcrdma_cause rpcrdma_completion_cause(const struct ib_wc *wc,
							    enum rpcrdma_operation operation,
							    u32 xid)
{
	if (wc->status == IB_WC_WR_FLUSH_ERR)
		return RPCRDMA_CAUSE(FLUSHED);
	return RPCRDMA_CAUSE(COMPLETION, .operation = operation, .status = wc->status, .xid = xid);
}

/* Has the peer closed the connection? Only on iWARP does that flush our queue pair first. */
static inline bool rpcrdma_cause_is_hangup(const struct rpcrdma_cause *cause, bool is_iwarp)
{
	return cause->reason == RPCRDMA_CAUSE_DISCONNECTED ||
	       (cause->reason == RPCRDMA_CAUSE_FLUSHED && is_iwarp);
}

struct rpcrdma_cause rpcrdma_async_cause(const struct ib_event *event);
struct rpcrdma_cause rpcrdma_cm_cause(const struct rdma_cm_event *event);

#endif
