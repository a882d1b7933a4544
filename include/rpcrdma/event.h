/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Something that the administrator may want to know of, and the fields that it
 * shares with the status files. Documentation/ABI/procfs-rpcrdma is the format.
 */
#ifndef RPCRDMA_EVENT_H
#define RPCRDMA_EVENT_H

#include <linux/inet.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>
#include <linux/sunrpc/addr.h>
#include <rdma/rdma_cm.h>
#include <rpcrdma/cause.h>

#define RPCRDMA_NO_XPRT (-1)

union rpcrdma_address {
	struct sockaddr any;
	struct sockaddr_in6 largest;
};

/* Which connection is meant. It holds copies, so it can outlive all that it names. */
struct rpcrdma_identity {
	int xprt;
	u32 conn;
	union rpcrdma_address peer;
	char device[IB_DEVICE_NAME_MAX];
	u32 port;
	u32 qp;
	u32 mtu;
	u32 rail;			/* on the client */
	union rpcrdma_address server;	/* whose rail that is */
};

enum rpcrdma_event_kind {
	RPCRDMA_EVENT_CONNECTED,
	RPCRDMA_EVENT_CLOSED,
	RPCRDMA_EVENT_LOST,
	RPCRDMA_EVENT_FAILED,
	RPCRDMA_EVENT_POISON,
	RPCRDMA_EVENT_REFUSED,
	RPCRDMA_EVENT_UNMAPPABLE,
	RPCRDMA_EVENT_UNBOUND,
	RPCRDMA_EVENT_LISTENING,
	RPCRDMA_EVENT_MOVED,
	RPCRDMA_EVENT_RAIL_DOWN,
	RPCRDMA_EVENT_RAIL_UP,
	RPCRDMA_EVENT_INSECURE,
	RPCRDMA_EVENT_UNKEPT,
};

struct rpcrdma_event {
	enum rpcrdma_event_kind kind;
	struct rpcrdma_identity identity;
	const char *state;
	struct rpcrdma_cause cause;
	char procedure[RPCRDMA_PROCEDURE_SIZE];
	u32 calls;
	u32 strikes;
	u64 outage_ms;
	union rpcrdma_address previous;	/* the peer before a move */
};

static inline struct rpcrdma_identity rpcrdma_identity_of(int xprt, u32 conn,
							  const struct sockaddr_storage *peer)
{
	struct rpcrdma_identity identity = { xprt, conn };

	memcpy(&identity.peer, peer, sizeof(identity.peer));
	return identity;
}

/* Once @id has its route. iWARP has no path record, and so no path MTU. */
static inline void rpcrdma_identity_add_path(struct rpcrdma_identity *identity,
					     const struct rdma_cm_id *id, const struct ib_qp *qp)
{
	strscpy(identity->device, id->device->name, sizeof(identity->device));
	identity->port = id->port_num;
	identity->qp = qp ? qp->qp_num : 0;
	if (id->route.path_rec)
		identity->mtu = max(ib_mtu_enum_to_int(id->route.path_rec->mtu), 0);
}

static inline void rpcrdma_show_text(struct seq_file *seq, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	seq_printf(seq, " %s=", key);
	seq_escape_str(seq, text, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
}

static inline void rpcrdma_show_nonzero(struct seq_file *seq, const char *key, s64 value)
{
	if (value)
		seq_printf(seq, " %s=%lld", key, value);
}

/* Without a port, and with the scope of a link-local address. An empty one is left out. */
static inline void rpcrdma_show_address(struct seq_file *seq, const char *key, const void *address)
{
	char text[INET6_ADDRSTRLEN + IPV6_SCOPE_ID_LEN];

	if (rpc_ntop(address, text, sizeof(text)))
		rpcrdma_show_text(seq, key, text);
}

static inline void rpcrdma_show_cause(struct seq_file *seq, const char *key,
				      const struct rpcrdma_cause *cause)
{
	if (cause->reason)
		rpcrdma_show_text(seq, key, rpcrdma_cause_meaning(cause).name);
}

static inline void rpcrdma_show_identity(struct seq_file *seq,
					 const struct rpcrdma_identity *identity)
{
	if (identity->xprt != RPCRDMA_NO_XPRT)
		seq_printf(seq, "xprt=%d ", identity->xprt);
	if (identity->conn)
		seq_printf(seq, "conn=%u ", identity->conn);
	seq_printf(seq, "peer=%pISpc", &identity->peer);
	rpcrdma_show_text(seq, "device", identity->device);
	rpcrdma_show_nonzero(seq, "port", identity->port);
	rpcrdma_show_nonzero(seq, "qp", identity->qp);
	rpcrdma_show_address(seq, "server", &identity->server);
	if (identity->server.any.sa_family)
		seq_printf(seq, " rail=%u", identity->rail);
}

static inline const char *rpcrdma_event_name(enum rpcrdma_event_kind kind)
{
	static const char *const kinds[] = {
		[RPCRDMA_EVENT_CONNECTED] = "connected",
		[RPCRDMA_EVENT_CLOSED] = "closed",
		[RPCRDMA_EVENT_LOST] = "lost",
		[RPCRDMA_EVENT_FAILED] = "failed",
		[RPCRDMA_EVENT_POISON] = "poison",
		[RPCRDMA_EVENT_REFUSED] = "refused",
		[RPCRDMA_EVENT_UNMAPPABLE] = "unmappable",
		[RPCRDMA_EVENT_UNBOUND] = "unbound",
		[RPCRDMA_EVENT_LISTENING] = "listening",
		[RPCRDMA_EVENT_MOVED] = "moved",
		[RPCRDMA_EVENT_RAIL_DOWN] = "rail_down",
		[RPCRDMA_EVENT_RAIL_UP] = "rail_up",
		[RPCRDMA_EVENT_INSECURE] = "insecure",
		[RPCRDMA_EVENT_UNKEPT] = "unkept",
	};

	return kinds[kind];
}

static inline void rpcrdma_show_event(struct seq_file *seq, const struct rpcrdma_event *event)
{
	seq_printf(seq, " event=%s ", rpcrdma_event_name(event->kind));
	rpcrdma_show_identity(seq, &event->identity);
	rpcrdma_show_text(seq, "state", event->state);
	rpcrdma_show_cause(seq, "cause", &event->cause);
	rpcrdma_show_text(seq, "operation", rpcrdma_operation_meaning(event->cause.operation).name);
	if (event->cause.xid)
		seq_printf(seq, " xid=0x%08x", event->cause.xid);
	rpcrdma_show_text(seq, "procedure", event->procedure);
	rpcrdma_show_nonzero(seq, "error", event->cause.error);
	rpcrdma_show_nonzero(seq, "calls", event->calls);
	rpcrdma_show_nonzero(seq, "strikes", event->strikes);
	rpcrdma_show_nonzero(seq, "outage_ms", event->outage_ms);
	if (event->previous.any.sa_family)
		seq_printf(seq, " previous=%pISpc", &event->previous);
}

#endif
