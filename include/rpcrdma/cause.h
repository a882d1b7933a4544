/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why a connection ended. One fault sets off many events, and only the first
 * that says something is kept.
 */
#ifndef RPCRDMA_CAUSE_H
#define RPCRDMA_CAUSE_H

#include <linux/errno.h>
#include <linux/kernel.h>

enum rpcrdma_reason {
	RPCRDMA_CAUSE_NONE,
	RPCRDMA_CAUSE_CLOSED,
	RPCRDMA_CAUSE_COMPLETION,
	RPCRDMA_CAUSE_FLUSHED,
	RPCRDMA_CAUSE_DISCONNECTED,
	RPCRDMA_CAUSE_QP_FATAL,
	RPCRDMA_CAUSE_QP_REQ_ERR,
	RPCRDMA_CAUSE_QP_ACCESS_ERR,
	RPCRDMA_CAUSE_CQ_ERR,
	RPCRDMA_CAUSE_NO_DEVICE,
	RPCRDMA_CAUSE_NO_ROUTE,
	RPCRDMA_CAUSE_NO_LISTENER,
	RPCRDMA_CAUSE_REJECTED,
	RPCRDMA_CAUSE_NO_ANSWER,
	RPCRDMA_CAUSE_CONNECT_ERROR,
	RPCRDMA_CAUSE_DEVICE_REMOVED,
	RPCRDMA_CAUSE_ADDRESS_CHANGED,
	RPCRDMA_CAUSE_DEVICE_UNFIT,
	RPCRDMA_CAUSE_PEER_UNFIT,
	RPCRDMA_CAUSE_SETUP_FAILED,
	RPCRDMA_CAUSE_NO_MEMORY,
	RPCRDMA_CAUSE_POST_FAILED,
	RPCRDMA_CAUSE_MAPPING_FAILED,
	RPCRDMA_CAUSE_PEER_SILENT,
	RPCRDMA_CAUSE_RPC_TIMEOUT,
	RPCRDMA_CAUSE_RESEND_IGNORED,
	RPCRDMA_CAUSE_CALL_ABANDONED,
	RPCRDMA_CAUSE_CALL_DROPPED,
	RPCRDMA_CAUSE_BAD_REPLY,
	RPCRDMA_CAUSE_BAD_INVALIDATION,
	RPCRDMA_CAUSE_CREDIT_OVERRUN,
	RPCRDMA_CAUSE_ERR_VERS,
	RPCRDMA_CAUSE_ERR_CHUNK,
	RPCRDMA_CAUSE_SERVICE_CLOSED,
	RPCRDMA_CAUSE_BACKLOG_FULL,
	RPCRDMA_CAUSE_MTU_MISMATCH,
	RPCRDMA_CAUSE_PEER_GAVE_UP,
	RPCRDMA_CAUSE_RAIL_DOWN,
	RPCRDMA_CAUSE_REBALANCED,
	RPCRDMA_CAUSE_RAIL_DELETED,
	RPCRDMA_CAUSE_RECONNECT_ASKED,
	RPCRDMA_CAUSE_STALE_CONNECTION,
	RPCRDMA_CAUSE_SEND_QUEUE_STALLED,
	RPCRDMA_CAUSE_NOT_PROVEN,
	RPCRDMA_CAUSE_CALLS_BOUND,
	RPCRDMA_CAUSE_FORGED_MESSAGE,
	RPCRDMA_CAUSE_GPU_NOT_DIRECT,
	RPCRDMA_CAUSE_NO_TCP_LISTENER,
	RPCRDMA_CAUSE_NO_SOURCE_PORT,
	RPCRDMA_CAUSE_WRONG_SERVER,
	RPCRDMA_CAUSE_NOT_EXPORTED,
	RPCRDMA_CAUSE_PROOF_DELAYED,
	RPCRDMA_CAUSE_RAIL_SLOW,
	RPCRDMA_CAUSE_RAIL_HEALED,
	RPCRDMA_CAUSE_PORT_DRAINED,
	RPCRDMA_CAUSE_CLIENT_DROPPED,
	RPCRDMA_CAUSE_EVICTED,
	RPCRDMA_REASONS
};

enum rpcrdma_operation {
	RPCRDMA_OP_NONE,
	RPCRDMA_OP_RECEIVE,
	RPCRDMA_OP_SEND,
	RPCRDMA_OP_READ,
	RPCRDMA_OP_WRITE,
	RPCRDMA_OP_REGISTER,
	RPCRDMA_OP_INVALIDATE,
	RPCRDMA_OP_PROBE,
	RPCRDMA_OPERATIONS
};

struct rpcrdma_cause {
	enum rpcrdma_reason reason;
	enum rpcrdma_operation operation;
	u32 status;		/* of a completion */
	int error;		/* an errno, where there was one */
	u32 xid;		/* zero if unknown */
};

struct rpcrdma_meaning {
	const char *name;
	const char *words;
};

/* Of enum ib_wc_status, with one for all that are unknown. */
#define RPCRDMA_STATUSES	23U
#define RPCRDMA_REM_INV_REQ_ERR	9U
#define RPCRDMA_REM_ACCESS_ERR	10U
#define RPCRDMA_RETRY_EXC_ERR	12U
#define RPCRDMA_CAUSE_INDEXES	(RPCRDMA_REASONS + RPCRDMA_STATUSES)

#define RPCRDMA_PROCEDURE_SIZE	24
#define RPCRDMA_CAUSE_TEXT_SIZE	192

struct rpcrdma_meaning rpcrdma_status_meaning(u32 status);
struct rpcrdma_meaning rpcrdma_cause_meaning(const struct rpcrdma_cause *cause);
const char *rpcrdma_cause_index_name(u32 index);
struct rpcrdma_meaning rpcrdma_operation_meaning(enum rpcrdma_operation operation);
bool rpcrdma_cause_blames_call(const struct rpcrdma_cause *cause);
bool rpcrdma_cause_replaces(enum rpcrdma_reason later, enum rpcrdma_reason first);
const char *rpcrdma_cause_text(const struct rpcrdma_cause *cause, const char *procedure,
			       char text[RPCRDMA_CAUSE_TEXT_SIZE]);

/* One number for each name that a cause can have. */
static inline u32 rpcrdma_cause_index(const struct rpcrdma_cause *cause)
{
	if (cause->reason != RPCRDMA_CAUSE_COMPLETION)
		return cause->reason;
	return RPCRDMA_REASONS +
	       (cause->status < RPCRDMA_STATUSES ? cause->status : RPCRDMA_STATUSES - 1);
}

static inline const char *rpcrdma_operation_name(enum rpcrdma_operation operation)
{
	return rpcrdma_operation_meaning(operation).words;
}

static inline bool rpcrdma_cause_is_refused_probe(const struct rpcrdma_cause *cause)
{
	return cause->reason == RPCRDMA_CAUSE_COMPLETION && cause->operation == RPCRDMA_OP_PROBE &&
	       (cause->status == RPCRDMA_REM_INV_REQ_ERR || cause->status == RPCRDMA_REM_ACCESS_ERR);
}

/* Does the loss of an open connection show that the way to the peer is gone? */
static inline bool rpcrdma_cause_blames_path(const struct rpcrdma_cause *cause)
{
	return cause->reason == RPCRDMA_CAUSE_PEER_SILENT ||
	       cause->reason == RPCRDMA_CAUSE_DEVICE_REMOVED ||
	       (cause->reason == RPCRDMA_CAUSE_COMPLETION && cause->status == RPCRDMA_RETRY_EXC_ERR);
}

static inline bool rpcrdma_cause_is_shortage(const struct rpcrdma_cause *cause)
{
	return cause->reason == RPCRDMA_CAUSE_NO_MEMORY ||
	       (cause->reason == RPCRDMA_CAUSE_SETUP_FAILED && cause->error == -ENOMEM);
}

/* Has a rail failed its proof? */
static inline bool rpcrdma_cause_is_wrong_rail(const struct rpcrdma_cause *cause)
{
	return cause->reason == RPCRDMA_CAUSE_WRONG_SERVER ||
	       cause->reason == RPCRDMA_CAUSE_NOT_EXPORTED;
}

/* Did the client give up a sound connection, to make another? */
static inline bool rpcrdma_cause_is_move(const struct rpcrdma_cause *cause)
{
	return cause->reason == RPCRDMA_CAUSE_RAIL_DOWN ||
	       cause->reason == RPCRDMA_CAUSE_REBALANCED ||
	       cause->reason == RPCRDMA_CAUSE_RAIL_SLOW ||
	       cause->reason == RPCRDMA_CAUSE_RAIL_HEALED ||
	       cause->reason == RPCRDMA_CAUSE_PORT_DRAINED ||
	       cause->reason == RPCRDMA_CAUSE_RAIL_DELETED ||
	       cause->reason == RPCRDMA_CAUSE_RECONNECT_ASKED;
}

#endif
