// SPDX-License-Identifier: GPL-2.0
/*
 * Events and identities, as the fields of the files in /proc/net.
 */
#include <rpcrdma/compat.h>
#include <rpcrdma/event.h>

struct rpcrdma_identity rpcrdma_identity_of(int xprt, u32 conn, const struct sockaddr_storage *peer)
{
	struct rpcrdma_identity identity = { xprt, conn };

	memcpy(&identity.peer, peer, sizeof(identity.peer));
	return identity;
}

/* Once @id has its route. iWARP has no path record, and so no path MTU. */
void rpcrdma_identity_add_path(struct rpcrdma_identity *identity, const struct rdma_cm_id *id,
			       const struct ib_qp *qp)
{
	strscpy(identity->device, id->device->name, sizeof(identity->device));
	identity->port = id->port_num;
	identity->qp = qp ? qp->qp_num : 0;
	if (id->route.path_rec)
		identity->mtu = max(ib_mtu_enum_to_int(id->route.path_rec->mtu), 0);
}

void rpcrdma_show_text(struct seq_file *seq, const char *key, const char *text)
{
	if (!text || !*text)
		return;
	seq_printf(seq, " %s=", key);
	compat_seq_escape(seq, text, " \\");
}

void rpcrdma_show_nonzero(struct seq_file *seq, const char *key, s64 value)
{
	if (value)
		seq_printf(seq, " %s=%lld", key, value);
}

/* Without a port, and with the scope of a link-local address. An empty one is left out. */
void rpcrdma_show_address(struct seq_file *seq, const char *key, const void *address)
{
	char text[INET6_ADDRSTRLEN + IPV6_SCOPE_ID_LEN];

	if (rpc_ntop(address, text, sizeof(text)))
		rpcrdma_show_text(seq, key, text);
}

void rpcrdma_show_cause(struct seq_file *seq, const char *key, const struct rpcrdma_cause *cause)
{
	if (cause->reason)
		rpcrdma_show_text(seq, key, rpcrdma_cause_meaning(cause).name);
}

void rpcrdma_show_identity(struct seq_file *seq, const struct rpcrdma_identity *identity)
{
	if (identity->xprt != RPCRDMA_NO_XPRT)
		seq_printf(seq, "xprt=%d ", identity->xprt);
	if (identity->conn)
		seq_printf(seq, "conn=%u ", identity->conn);
	seq_printf(seq, "peer=%pISpc", &identity->peer);
	rpcrdma_show_text(seq, "protocol", identity->is_tcp ? "tcp" : "");
	rpcrdma_show_text(seq, "device", identity->device);
	rpcrdma_show_nonzero(seq, "port", identity->port);
	rpcrdma_show_nonzero(seq, "qp", identity->qp);
	rpcrdma_show_address(seq, "server", &identity->server);
	if (identity->server.any.sa_family)
		seq_printf(seq, " rail=%u", identity->rail);
}

const char *rpcrdma_event_name(enum rpcrdma_event_kind kind)
{
	static const char *const kinds[RPCRDMA_EVENT_KINDS] = {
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
		[RPCRDMA_EVENT_GPU_FAILED] = "gpu_failed",
		[RPCRDMA_EVENT_ON_TCP] = "on_tcp",
		[RPCRDMA_EVENT_RAIL_AVOIDED] = "rail_avoided",
	};

	return kinds[kind];
}

void rpcrdma_show_event(struct seq_file *seq, const struct rpcrdma_event *event)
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
