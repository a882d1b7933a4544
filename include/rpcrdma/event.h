/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Something that the administrator may want to know of, and the fields that it
 * shares with the status files. Documentation/ABI/procfs-rpcrdma is the format.
 */
#ifndef RPCRDMA_EVENT_H
#define RPCRDMA_EVENT_H

#include <linux/inet.h>
#include <linux/seq_file.h>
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
	bool is_tcp;			/* on the client, like the rest */
	u32 rail;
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
	RPCRDMA_EVENT_GPU_FAILED,
	RPCRDMA_EVENT_ON_TCP,
	RPCRDMA_EVENT_RAIL_AVOIDED,
	RPCRDMA_EVENT_CALLS_WAIT,	/* only for the log, so it has no name */
	RPCRDMA_EVENT_KINDS,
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

struct rpcrdma_identity rpcrdma_identity_of(int xprt, u32 conn,
					    const struct sockaddr_storage *peer);
void rpcrdma_identity_add_path(struct rpcrdma_identity *identity, const struct rdma_cm_id *id,
			       const struct ib_qp *qp);
void rpcrdma_show_text(struct seq_file *seq, const char *key, const char *text);
void rpcrdma_show_nonzero(struct seq_file *seq, const char *key, s64 value);
void rpcrdma_show_address(struct seq_file *seq, const char *key, const void *address);
void rpcrdma_show_cause(struct seq_file *seq, const char *key, const struct rpcrdma_cause *cause);
void rpcrdma_show_identity(struct seq_file *seq, const struct rpcrdma_identity *identity);
const char *rpcrdma_event_name(enum rpcrdma_event_kind kind);
void rpcrdma_show_event(struct seq_file *seq, const struct rpcrdma_event *event);

#endif
