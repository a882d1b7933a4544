/* SPDX-License-Identifier: GPL-2.0 */
/* The client module, with SUNRPC's part played above it and a server's below. */
#ifndef CLIENT_H
#define CLIENT_H

#include <rpcrdma/greeting.h>
#include <xprtrdma/link/slot.h>
#include <xprtrdma/base/tunables.h>
#include <xprtrdma/rdma/conn.h>

#include "message.h"

#define GREETING_XID 0x67000000
#define MAX_LINKS 4

struct rpc {
	struct list_head node;
	struct rpc_rqst rqst;
	struct rpc_task task;
	struct shape shape;
	u32 xid, sends;
	struct page *call_pages[260], *reply_pages[260];
};

struct client {
	struct rpc_xprt *xprt;		/* the latest link, which takes new RPCs */
	struct rpc_xprt *links[MAX_LINKS];
	u32 link_count;
	struct rpc_clnt nfs;
	struct svc_serv callback_service;
	struct list_head rpcs;
	struct rpcrdma_cause first_loss;
	u32 losses, refusals, unmappable;	/* a failed attempt is a loss, and a move is none */
	int gpu_error;			/* why the last call for a GPU failed */
	u32 moves, rails_down, rails_up, rails_avoided, falls_to_tcp;
	enum rpcrdma_reason avoided_for;
	bool log_is_full;
	u32 tcp_lines;			/* in the log */
	bool has_session;		/* whose first link takes callbacks */
	u32 rebinds;
	bool changing;			/* new calls are */
	u32 answered, resent, longest_wait_ms, last_outage_ms;

	/* The server. */
	u32 grant, asked_for, returns;
	bool invalidates;
	bool busy;			/* it answers only greetings, and rail checks */
	unsigned long in_progress_until;	/* it fails each call's SEQUENCE with NFS4ERR_DELAY */
	struct rpcrdma_greeting greeting;	/* the last */
	const struct rdma_cm_id *taken_over_by;
	u32 calls_on[FAKE_RAILS];
	u32 named_slots;		/* a bit for each */
	u32 wrong_key;			/* if any, what it invalidates in place of the right one */
	struct {
		u32 reads, writes, replies, long_calls, most_segments;
	} chunks;
};

extern struct client client;

static inline struct xprtrdma_link *client_link(void)
{
	return xprtrdma_link_of(client.xprt);
}

static inline struct xprtrdma_rdma_conn *client_conn(void)
{
	return xprtrdma_rdma_of(client_link()->open);
}

/* Starts a scenario, with the tunables at their defaults. Set them, then mount. */
void client_start(const struct fake_adapter *adapter);
/* Each call adds a link to the mount. */
void client_mount(void);
void client_connect(void);
/* Connects as mount's ping does. Returns the error with which that is turned away, if any. */
int client_ping(void);
/* Unmounts, and checks that nothing is left over. */
void client_finish(void);

/* A READ asks for @spare bytes more than it gets. */
struct rpc *rpc_start(u32 xid, struct shape shape, u32 spare);
bool rpc_is_answered(const struct rpc *rpc);
/* Sends what can be sent, or asks for a connection. */
void client_transmit(void);
/* Sends each callback back as its own reply. */
void client_serve_callbacks(void);
/* Goes on as a hard mount would until every RPC is answered, checks the replies and ends them. */
void client_complete(void);
/* Does that, and goes on for @ms with no calls but the transport's own. */
void client_idle(u32 ms);
/* Goes on for @ms, with calls in flight on every link throughout. */
void client_load(u32 ms);

/* Keeps that up until @condition holds, which it must within @ms. */
#define client_load_until(condition, ms) do {						\
	unsigned long end = jiffies + (ms);						\
											\
	while (!(condition)) {								\
		fake_check(time_before(jiffies, end), "%s takes over %u ms", #condition, ms);	\
		client_load(50);							\
	}										\
} while (0)

void rpc_end(struct rpc *rpc);

/* Checks a call, writes its chunks, and prepares the reply. Returns false if none is to go. */
bool responder_prepare(const struct message *call, struct message *reply);
void responder_call_back(u32 xid);
/* Answers each call that has arrived. */
void responder_serve(void);

#endif
