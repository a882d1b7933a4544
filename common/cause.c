// SPDX-License-Identifier: GPL-2.0
/*
 * The name and words of each cause, and which of two is kept.
 */
#include <rpcrdma/cause.h>

#define RPCRDMA_MEANS(name, words) \
	[RPCRDMA_CAUSE_##name] = { #name, words }

/* @status is an enum ib_wc_status, whose values user space and saved traces share. */
struct rpcrdma_meaning rpcrdma_status_meaning(u32 status)
{
	static const struct rpcrdma_meaning statuses[RPCRDMA_STATUSES] = {
		{ "SUCCESS", "no error" },
		{ "LOC_LEN_ERR", "a message was larger than our buffer" },
		{ "LOC_QP_OP_ERR", "an invalid request; on Soft-RoCE, also an oversized message" },
		{ "LOC_EEC_OP_ERR", "an invalid request" },
		{ "LOC_PROT_ERR", "a local key or range was wrong" },
		{ "WR_FLUSH_ERR", "flushed after an earlier failure" },
		{ "MW_BIND_ERR", "a memory operation failed" },
		{ "BAD_RESP_ERR", "the peer's adapter gave an unexpected response" },
		{ "LOC_ACCESS_ERR", "a local access was refused" },
		{ "REM_INV_REQ_ERR", "the peer refused the request, often as too large" },
		{ "REM_ACCESS_ERR", "the peer refused the key or range" },
		{ "REM_OP_ERR", "the peer could not complete the request" },
		{ "RETRY_EXC_ERR", "no acknowledgement: the peer or the path is down" },
		{ "RNR_RETRY_EXC_ERR", "the peer had no Receive posted" },
		{ "LOC_RDD_VIOL_ERR", "a datagram domain violation" },
		{ "REM_INV_RD_REQ_ERR", "the peer refused a datagram request" },
		{ "REM_ABORT_ERR", "the peer aborted the operation" },
		{ "INV_EECN_ERR", "an invalid context number" },
		{ "INV_EEC_STATE_ERR", "an invalid context state" },
		{ "FATAL_ERR", "the adapter failed" },
		{ "RESP_TIMEOUT_ERR", "a response timed out" },
		{ "GENERAL_ERR", "the adapter gave no detail" },
		{ "UNKNOWN_ERR", "a work request failed" },
	};

	return statuses[status < RPCRDMA_STATUSES ? status : RPCRDMA_STATUSES - 1];
}

struct rpcrdma_meaning rpcrdma_cause_meaning(const struct rpcrdma_cause *cause)
{
	static const struct rpcrdma_meaning reasons[] = {
		RPCRDMA_MEANS(NONE, "no fault"),
		RPCRDMA_MEANS(CLOSED, "closed by this side"),
		RPCRDMA_MEANS(FLUSHED, "the queue pair failed; the peer's log may say why"),
		RPCRDMA_MEANS(DISCONNECTED, "the peer closed the connection"),
		RPCRDMA_MEANS(QP_FATAL, "the adapter failed the queue pair"),
		RPCRDMA_MEANS(QP_REQ_ERR, "the peer sent an invalid request"),
		RPCRDMA_MEANS(QP_ACCESS_ERR,
			      "the peer used a key or range that we had not offered"),
		RPCRDMA_MEANS(CQ_ERR, "the completion queue overran or failed"),
		RPCRDMA_MEANS(NO_DEVICE, "no RDMA device serves the route to the peer"),
		RPCRDMA_MEANS(NO_ROUTE, "the peer's address could not be resolved"),
		RPCRDMA_MEANS(NO_LISTENER, "nothing listens for RDMA on that port"),
		RPCRDMA_MEANS(REJECTED, "the peer refused the connection"),
		RPCRDMA_MEANS(NO_ANSWER, "the peer did not answer in time"),
		RPCRDMA_MEANS(CONNECT_ERROR, "the connection manager failed"),
		RPCRDMA_MEANS(DEVICE_REMOVED, "the RDMA device was removed"),
		RPCRDMA_MEANS(ADDRESS_CHANGED, "the local address moved or was deleted"),
		RPCRDMA_MEANS(DEVICE_UNFIT,
			      "the device lacks fast registration of our pages, or queue space"),
		RPCRDMA_MEANS(PEER_UNFIT, "the peer allows no RDMA Read"),
		RPCRDMA_MEANS(SETUP_FAILED, "a queue or buffer could not be created"),
		RPCRDMA_MEANS(NO_MEMORY, "out of memory"),
		RPCRDMA_MEANS(POST_FAILED, "the driver refused a work request"),
		RPCRDMA_MEANS(MAPPING_FAILED, "memory could not be mapped for the device"),
		RPCRDMA_MEANS(PEER_SILENT, "the peer's adapter stopped acknowledging"),
		RPCRDMA_MEANS(RPC_TIMEOUT, "a call got no reply within the RPC timeout"),
		RPCRDMA_MEANS(RESEND_IGNORED,
			      "a resent call got no reply; its original may still be running"),
		RPCRDMA_MEANS(CALL_ABANDONED, "a call ended while the peer could reach its memory"),
		RPCRDMA_MEANS(CALL_DROPPED, "the RPC service dropped a call without a reply"),
		RPCRDMA_MEANS(BAD_REPLY, "a reply did not match its call"),
		RPCRDMA_MEANS(BAD_INVALIDATION, "the peer invalidated the key of another call"),
		RPCRDMA_MEANS(CREDIT_OVERRUN, "more calls were outstanding than credits allow"),
		RPCRDMA_MEANS(ERR_VERS, "the server does not speak RPC-over-RDMA version 1"),
		RPCRDMA_MEANS(ERR_CHUNK, "the server could not use the call's chunks"),
		RPCRDMA_MEANS(SERVICE_CLOSED, "nfsd closed the connection"),
		RPCRDMA_MEANS(BACKLOG_FULL, "too many connect requests wait for their turn"),
		RPCRDMA_MEANS(MTU_MISMATCH, "the client's path MTU is larger than our port's MTU"),
		RPCRDMA_MEANS(PEER_GAVE_UP, "the peer stopped waiting for our answer"),
		RPCRDMA_MEANS(RAIL_DOWN, "another connection found this rail down"),
		RPCRDMA_MEANS(REBALANCED, "another rail is to have this connection"),
		RPCRDMA_MEANS(RAIL_DELETED, "the administrator deleted this rail"),
		RPCRDMA_MEANS(RECONNECT_ASKED, "the administrator asked for a new connection"),
		RPCRDMA_MEANS(STALE_CONNECTION,
			      "the peer still had an earlier connection of this queue pair number"),
		RPCRDMA_MEANS(SEND_QUEUE_STALLED,
			      "posted work neither completed nor failed, although the path is up"),
		RPCRDMA_MEANS(NOT_PROVEN,
			      "the client could not be proven; the server must reach its RDMA port 335"),
		RPCRDMA_MEANS(CALLS_BOUND,
			      "unanswered calls that change files must keep their source address"),
		RPCRDMA_MEANS(FORGED_MESSAGE,
			      "a message on the kernel's connection came from another sender"),
		RPCRDMA_MEANS(GPU_NOT_DIRECT, "a GPU's data could not travel without a copy by the CPU"),
		RPCRDMA_MEANS(NO_TCP_LISTENER, "nothing listens for TCP on that port"),
		RPCRDMA_MEANS(NO_SOURCE_PORT, "no reserved TCP port is free, or not the one that calls must keep"),
		RPCRDMA_MEANS(WRONG_SERVER, "this rail leads to another server than the mount's"),
		RPCRDMA_MEANS(NOT_EXPORTED,
			      "a mount is not exported alike to this source address, or not by this server"),
		RPCRDMA_MEANS(PROOF_DELAYED, "the server has not yet answered the calls that prove this rail"),
		RPCRDMA_MEANS(RAIL_SLOW, "this rail answers far later than another"),
		RPCRDMA_MEANS(RAIL_HEALED, "a preferred rail works again"),
		RPCRDMA_MEANS(PORT_DRAINED, "the server's administrator is draining this port"),
		RPCRDMA_MEANS(CLIENT_DROPPED, "the administrator dropped this client's connections"),
		RPCRDMA_MEANS(EVICTED, "nfsd has too many open connections, and closed the oldest"),
	};

	return cause->reason == RPCRDMA_CAUSE_COMPLETION ? rpcrdma_status_meaning(cause->status) :
							   reasons[cause->reason];
}

const char *rpcrdma_cause_index_name(u32 index)
{
	struct rpcrdma_cause cause = { .reason = index };

	return index < RPCRDMA_REASONS ? rpcrdma_cause_meaning(&cause).name :
					 rpcrdma_status_meaning(index - RPCRDMA_REASONS).name;
}

struct rpcrdma_meaning rpcrdma_operation_meaning(enum rpcrdma_operation operation)
{
	static const struct rpcrdma_meaning operations[RPCRDMA_OPERATIONS] = {
		[RPCRDMA_OP_NONE] = { "", "" },
		[RPCRDMA_OP_RECEIVE] = { "receive", "Receive" },
		[RPCRDMA_OP_SEND] = { "send", "Send" },
		[RPCRDMA_OP_READ] = { "read", "RDMA Read" },
		[RPCRDMA_OP_WRITE] = { "write", "RDMA Write" },
		[RPCRDMA_OP_REGISTER] = { "register", "memory registration" },
		[RPCRDMA_OP_INVALIDATE] = { "invalidate", "local invalidation" },
		[RPCRDMA_OP_PROBE] = { "probe", "path probe" },
	};

	return operations[operation];
}

/*
 * May a call that was in flight be to blame? Even exhausted retries count: a path
 * that drops only full-sized packets shows in no other way.
 */
bool rpcrdma_cause_blames_call(const struct rpcrdma_cause *cause)
{
	switch (cause->reason) {
	case RPCRDMA_CAUSE_COMPLETION:
		return !rpcrdma_cause_is_refused_probe(cause);
	case RPCRDMA_CAUSE_SEND_QUEUE_STALLED:
	case RPCRDMA_CAUSE_FLUSHED:
	case RPCRDMA_CAUSE_DISCONNECTED:
	case RPCRDMA_CAUSE_QP_FATAL:
	case RPCRDMA_CAUSE_QP_REQ_ERR:
	case RPCRDMA_CAUSE_QP_ACCESS_ERR:
	case RPCRDMA_CAUSE_BAD_REPLY:
	case RPCRDMA_CAUSE_BAD_INVALIDATION:
		return true;
	default:
		return false;
	}
}

/*
 * A flush, a refused post or the peer's disconnect can overtake the error that led
 * to it. Our own fence flushes too, so a flush never replaces anything.
 */
bool rpcrdma_cause_replaces(enum rpcrdma_reason later, enum rpcrdma_reason first)
{
	switch (later) {
	case RPCRDMA_CAUSE_COMPLETION:
	case RPCRDMA_CAUSE_QP_FATAL:
	case RPCRDMA_CAUSE_QP_REQ_ERR:
	case RPCRDMA_CAUSE_QP_ACCESS_ERR:
	case RPCRDMA_CAUSE_CQ_ERR:
	case RPCRDMA_CAUSE_DEVICE_REMOVED:
		return first == RPCRDMA_CAUSE_NONE || first == RPCRDMA_CAUSE_FLUSHED ||
		       first == RPCRDMA_CAUSE_DISCONNECTED || first == RPCRDMA_CAUSE_POST_FAILED;
	/* The connection manager fails the queue pair before it reports a rejection. */
	case RPCRDMA_CAUSE_NO_LISTENER:
	case RPCRDMA_CAUSE_REJECTED:
	case RPCRDMA_CAUSE_NOT_PROVEN:
	case RPCRDMA_CAUSE_PORT_DRAINED:
	case RPCRDMA_CAUSE_STALE_CONNECTION:
	case RPCRDMA_CAUSE_PEER_GAVE_UP:
		return first == RPCRDMA_CAUSE_NONE || first == RPCRDMA_CAUSE_FLUSHED;
	default:
		return first == RPCRDMA_CAUSE_NONE;
	}
}

/* For example "LOC_PROT_ERR on Send, WRITE call, XID 0x1a2b3c4d (a local key or range was wrong)". */
const char *rpcrdma_cause_text(const struct rpcrdma_cause *cause, const char *procedure,
			       char text[RPCRDMA_CAUSE_TEXT_SIZE])
{
	struct rpcrdma_meaning meaning = rpcrdma_cause_meaning(cause);
	char call[RPCRDMA_PROCEDURE_SIZE + 24] = "", error[24] = "";

	if (cause->xid)
		snprintf(call, sizeof(call), ", %s%sXID 0x%08x", procedure,
			 *procedure ? " call, " : "", cause->xid);
	if (cause->error)
		snprintf(error, sizeof(error), ", error %d", cause->error);
	snprintf(text, RPCRDMA_CAUSE_TEXT_SIZE, "%s%s%s%s (%s%s)", meaning.name,
		 cause->operation ? " on " : "", rpcrdma_operation_name(cause->operation), call,
		 meaning.words, error);
	return text;
}
