/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why a connection ended. One fault sets off many events, and only the first
 * that says something is kept.
 */
#ifndef RPCRDMA_CAUSE_H
#define RPCRDMA_CAUSE_H

#include <linux/kernel.h>

/* Name, whether a call in flight may be to blame, and meaning. */
#define RPCRDMA_REASONS(X)								\
	X(NONE,			false, "no fault")					\
	X(CLOSED,		false, "closed by this side")				\
	X(COMPLETION,		true,  "a work request failed")				\
	X(FLUSHED,		true,  "the queue pair failed without saying why")	\
	X(DISCONNECTED,		true,  "the peer closed the connection")		\
	X(QP_FATAL,		true,  "the adapter failed the queue pair")		\
	X(QP_REQ_ERR,		true,  "the peer sent an invalid request")		\
	X(QP_ACCESS_ERR,	true,  "the peer used a key or range that we had not offered") \
	X(CQ_ERR,		false, "the completion queue overran or failed")	\
	X(NO_DEVICE,		false, "no RDMA device serves the route to the peer")	\
	X(NO_ROUTE,		false, "the peer's address could not be resolved")	\
	X(NO_LISTENER,		false, "nothing listens for RDMA on that port")		\
	X(REJECTED,		false, "the peer refused the connection")		\
	X(NO_ANSWER,		false, "the peer did not answer in time")		\
	X(CONNECT_ERROR,	false, "the connection manager failed")			\
	X(DEVICE_REMOVED,	false, "the RDMA device was removed")			\
	X(ADDRESS_CHANGED,	false, "the local address moved or was deleted")	\
	X(DEVICE_UNFIT,		false, "the device lacks fast registration, or its queues are too small") \
	X(PEER_UNFIT,		false, "the peer allows no RDMA Read")			\
	X(SETUP_FAILED,		false, "a queue or buffer could not be created")	\
	X(NO_MEMORY,		false, "out of memory")					\
	X(POST_FAILED,		false, "the driver refused a work request")		\
	X(MAPPING_FAILED,	true,  "memory could not be mapped for the device")	\
	X(PEER_SILENT,		false, "the peer's adapter stopped acknowledging")	\
	X(RPC_TIMEOUT,		false, "a call got no reply within the RPC timeout")	\
	X(RESEND_IGNORED,	false, "a resent call got no reply; its original may still be running") \
	X(CALL_ABANDONED,	false, "a call ended while the peer could reach its memory") \
	X(CALL_DROPPED,		false, "the RPC service dropped a call without a reply") \
	X(BAD_REPLY,		true,  "a reply did not match its call")		\
	X(BAD_INVALIDATION,	true,  "the peer invalidated the key of another call")	\
	X(CREDIT_OVERRUN,	false, "more calls were outstanding than credits allow")

#define RPCRDMA_OPERATIONS(X)				\
	X(NONE,		"")				\
	X(RECEIVE,	"Receive")			\
	X(SEND,		"Send")				\
	X(READ,		"RDMA Read")			\
	X(WRITE,	"RDMA Write")			\
	X(REGISTER,	"memory registration")		\
	X(INVALIDATE,	"local invalidation")		\
	X(PROBE,	"path probe")

/* enum ib_wc_status, whose values user space and saved traces share. */
#define RPCRDMA_STATUSES(X)								\
	X(SUCCESS,		0,  "no error")						\
	X(LOC_LEN_ERR,		1,  "a message was larger than our buffer")		\
	X(LOC_QP_OP_ERR,	2,  "an invalid request; on Soft-RoCE, also an oversized message") \
	X(LOC_EEC_OP_ERR,	3,  "an invalid request")				\
	X(LOC_PROT_ERR,		4,  "a local key or range was wrong")			\
	X(WR_FLUSH_ERR,		5,  "flushed after an earlier failure")			\
	X(MW_BIND_ERR,		6,  "a memory operation failed")			\
	X(BAD_RESP_ERR,		7,  "the peer's adapter gave an unexpected response")	\
	X(LOC_ACCESS_ERR,	8,  "a local access was refused")			\
	X(REM_INV_REQ_ERR,	9,  "the peer refused the request, often as too large") \
	X(REM_ACCESS_ERR,	10, "the peer refused the key or range")		\
	X(REM_OP_ERR,		11, "the peer could not complete the request")		\
	X(RETRY_EXC_ERR,	12, "no acknowledgement: the peer or the path is down") \
	X(RNR_RETRY_EXC_ERR,	13, "the peer had no Receive posted")			\
	X(LOC_RDD_VIOL_ERR,	14, "a datagram domain violation")			\
	X(REM_INV_RD_REQ_ERR,	15, "the peer refused a datagram request")		\
	X(REM_ABORT_ERR,	16, "the peer aborted the operation")			\
	X(INV_EECN_ERR,		17, "an invalid context number")			\
	X(INV_EEC_STATE_ERR,	18, "an invalid context state")				\
	X(FATAL_ERR,		19, "the adapter failed")				\
	X(RESP_TIMEOUT_ERR,	20, "a response timed out")				\
	X(GENERAL_ERR,		21, "the adapter gave no detail")

enum rpcrdma_reason {
#define X(name, blames_call, words) RPCRDMA_CAUSE_##name,
	RPCRDMA_REASONS(X)
#undef X
};

enum rpcrdma_operation {
#define X(name, words) RPCRDMA_OP_##name,
	RPCRDMA_OPERATIONS(X)
#undef X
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

static inline struct rpcrdma_meaning rpcrdma_cause_meaning(const struct rpcrdma_cause *cause)
{
#define X(name, ignored, words) { #name, words },
	static const struct rpcrdma_meaning reasons[] = { RPCRDMA_REASONS(X) };
	static const struct rpcrdma_meaning statuses[] = { RPCRDMA_STATUSES(X) };
#undef X

	if (cause->reason == RPCRDMA_CAUSE_COMPLETION && cause->status < ARRAY_SIZE(statuses))
		return statuses[cause->status];
	return reasons[cause->reason];
}

static inline const char *rpcrdma_operation_name(enum rpcrdma_operation operation)
{
#define X(name, words) words,
	static const char *const names[] = { RPCRDMA_OPERATIONS(X) };
#undef X

	return names[operation];
}

static inline bool rpcrdma_cause_blames_call(const struct rpcrdma_cause *cause)
{
#define X(name, blames_call, words) blames_call,
	static const bool blames[] = { RPCRDMA_REASONS(X) };
#undef X

	return blames[cause->reason];
}

/*
 * A flush, or the peer's disconnect, can overtake the error that led to it. Our
 * own fence flushes too, so a flush never replaces anything.
 */
static inline bool rpcrdma_cause_replaces(enum rpcrdma_reason later, enum rpcrdma_reason first)
{
	switch (later) {
	case RPCRDMA_CAUSE_COMPLETION:
	case RPCRDMA_CAUSE_QP_FATAL:
	case RPCRDMA_CAUSE_QP_REQ_ERR:
	case RPCRDMA_CAUSE_QP_ACCESS_ERR:
	case RPCRDMA_CAUSE_CQ_ERR:
	case RPCRDMA_CAUSE_DEVICE_REMOVED:
		return first == RPCRDMA_CAUSE_NONE || first == RPCRDMA_CAUSE_FLUSHED ||
		       first == RPCRDMA_CAUSE_DISCONNECTED;
	default:
		return first == RPCRDMA_CAUSE_NONE;
	}
}

#define RPCRDMA_CAUSE_TEXT_SIZE 192

/* For example "LOC_LEN_ERR on Receive (a message was larger than our buffer)". */
static inline const char *rpcrdma_cause_text(const struct rpcrdma_cause *cause,
					     char text[RPCRDMA_CAUSE_TEXT_SIZE])
{
	struct rpcrdma_meaning meaning = rpcrdma_cause_meaning(cause);
	char xid[24] = "", error[24] = "";

	if (cause->xid)
		snprintf(xid, sizeof(xid), ", XID 0x%08x", cause->xid);
	if (cause->error)
		snprintf(error, sizeof(error), ", error %d", cause->error);
	snprintf(text, RPCRDMA_CAUSE_TEXT_SIZE, "%s%s%s%s (%s%s)", meaning.name,
		 cause->operation ? " on " : "", rpcrdma_operation_name(cause->operation), xid,
		 meaning.words, error);
	return text;
}

#endif
