// SPDX-License-Identifier: GPL-2.0
/*
 * What happens to connections and listeners, as it goes into the history, the
 * log and the trace.
 */
#include <rpcrdma/history.h>
#include <rpcrdma/log.h>
#include <uapi/linux/nfs.h>

#include "call.h"
#include "report.h"
#include "status.h"
#include "trace.h"

int svcrdma_report_start(void)
{
	rpcrdma_log_open();
	return rpcrdma_history_open(&svcrdma_status_operations, &svcrdma_conns);
}

void svcrdma_report_stop(void)
{
	rpcrdma_history_close();
	rpcrdma_log_close();
}

/* A Read chunk can fail before nfsd has seen the call, so the name cannot come from there. */
const char *svcrdma_report_procedure(const struct rpcrdma_header *header)
{
	static const char *const version3[] = {
		"NULL", "GETATTR", "SETATTR", "LOOKUP", "ACCESS", "READLINK", "READ", "WRITE",
		"CREATE", "MKDIR", "SYMLINK", "MKNOD", "REMOVE", "RMDIR", "RENAME", "LINK",
		"READDIR", "READDIRPLUS", "FSSTAT", "FSINFO", "PATHCONF", "COMMIT",
	};
	struct rpcrdma_cursor cursor = { header->pages, header->body, header->end };
	const __be32 *words = rpcrdma_next_words(&cursor, 6);
	u32 version, procedure;

	if (header->type != RPCRDMA_MSG || !words || be32_to_cpu(words[1]) != RPC_CALL ||
	    be32_to_cpu(words[2]) != RPC_VERSION || be32_to_cpu(words[3]) != NFS_PROGRAM)
		return NULL;
	version = be32_to_cpu(words[4]);
	procedure = be32_to_cpu(words[5]);
	if (version == 4 && procedure == 1)
		return "COMPOUND";
	return version == 3 && procedure < ARRAY_SIZE(version3) ? version3[procedure] : NULL;
}

void svcrdma_report_open(struct svcrdma_conn *conn)
{
	struct rpcrdma_event event = { RPCRDMA_EVENT_CONNECTED, conn->identity,
				       svcrdma_state_name(conn->state) };

	trace_svcrdma_accept(conn);
	rpcrdma_history_add(&event);
}

static void svcrdma_report_failure(const struct rpcrdma_event *event)
{
	char text[RPCRDMA_CAUSE_TEXT_SIZE];

	rpcrdma_history_add(event);
	rpcrdma_log(event, "%s: %s",
		    event->kind == RPCRDMA_EVENT_LOST ? "connection lost" : "cannot accept",
		    rpcrdma_cause_text(&event->cause, event->procedure, text));
}

/*
 * With nothing outstanding, the client has unmounted, nfsd has stopped, or one found it idle.
 * rpcrdmactl leaves as soon as its own wait is over, and tells its user.
 */
static bool svcrdma_report_is_orderly(const struct svcrdma_conn *conn,
				      const struct rpcrdma_event *event)
{
	bool is_iwarp = rdma_protocol_iwarp(svcrdma_conn_device(conn), conn->cm_id->port_num);
	bool is_hangup = rpcrdma_cause_is_hangup(&event->cause, is_iwarp);

	if (conn->is_tool && (is_hangup || event->cause.reason == RPCRDMA_CAUSE_PEER_GAVE_UP))
		return true;
	return !event->calls && (is_hangup || event->cause.reason == RPCRDMA_CAUSE_SERVICE_CLOSED);
}

static const char *svcrdma_report_find_in(struct list_head *works, u32 xid)
{
	struct svcrdma_work *work;

	list_for_each_entry(work, works, node)
		if (work->xid == xid && work->procedure)
			return work->procedure;
	return NULL;
}

/* A request that has failed is never retired, so it is still on its list. */
static const char *svcrdma_report_find_procedure(struct svcrdma_conn *conn, u32 xid)
{
	struct svcrdma_call *call;
	const char *procedure;

	mutex_lock(&conn->mutex);
	procedure = svcrdma_report_find_in(&conn->posted, xid) ?:
		    svcrdma_report_find_in(&conn->backlog, xid);
	list_for_each_entry(call, &conn->calls, sibling)
		if (call->arrived_at && call->header.xid == xid)
			procedure = procedure ?: svcrdma_report_procedure(&call->header);
	mutex_unlock(&conn->mutex);
	return procedure ?: "";
}

/* While the Send Queue's lists are still as the fault left them. */
void svcrdma_report_end(struct svcrdma_conn *conn, enum svcrdma_state state,
			const struct rpcrdma_cause *cause, u32 calls)
{
	struct rpcrdma_event event = { RPCRDMA_EVENT_CLOSED, conn->identity,
				       svcrdma_state_name(state), *cause, .calls = calls };

	if (!svcrdma_report_is_orderly(conn, &event))
		event.kind = conn->has_received ? RPCRDMA_EVENT_LOST : RPCRDMA_EVENT_FAILED;
	trace_svcrdma_disconnect(&event);
	if (event.kind == RPCRDMA_EVENT_CLOSED) {
		rpcrdma_history_add(&event);
		return;
	}
	if (cause->xid)
		strscpy(event.procedure, svcrdma_report_find_procedure(conn, cause->xid),
			sizeof(event.procedure));
	svcrdma_report_failure(&event);
}

/* For a request that does not become a connection at all. */
void svcrdma_report_rejected(const struct rdma_cm_id *id, struct rpcrdma_cause cause)
{
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_FAILED,
		rpcrdma_identity_of(RPCRDMA_NO_XPRT, 0, &id->route.addr.dst_addr),
		.cause = cause,
	};

	rpcrdma_identity_add_path(&event.identity, id, NULL);
	svcrdma_report_failure(&event);
}

void svcrdma_report_insecure(const struct svcrdma_conn *conn)
{
	struct rpcrdma_event event = { RPCRDMA_EVENT_INSECURE, conn->identity };

	rpcrdma_history_add(&event);
	rpcrdma_log(&event,
		    "served as insecure, so `secure` exports refuse it: it needs a current xprtrdma, Kerberos or an `insecure` export, or else svcrdma's trust_clients=1");
}

void svcrdma_report_unkept(const struct svcrdma_conn *conn, int error)
{
	struct rpcrdma_event event = { RPCRDMA_EVENT_UNKEPT, conn->identity, .cause.error = error };

	rpcrdma_history_add(&event);
	rpcrdma_log(&event, "cannot keep a reply, so its call would run again if resent: %s",
		    error == -ENOSPC ? "reply_cache_mib is used up" :
		    error == -ENOMEM ? "out of memory" : "it is larger than a page");
}

void svcrdma_report_listener(const struct svc_xprt *listener, bool listening)
{
	struct rpcrdma_event event = {
		listening ? RPCRDMA_EVENT_LISTENING : RPCRDMA_EVENT_UNBOUND,
		rpcrdma_identity_of(RPCRDMA_NO_XPRT, 0, &listener->xpt_local),
	};

	rpcrdma_history_add(&event);
	rpcrdma_log(&event, "%s", listening ? "listening again" :
		    "not listening until an RDMA device has this address");
}
