/* SPDX-License-Identifier: GPL-2.0 */
/* The server module, with nfsd's part played above it and a client's below. */
#ifndef SERVER_H
#define SERVER_H

#include <rpcrdma/greeting.h>
#include <svcrdma/accept.h>
#include <svcrdma/lifecycle.h>
#include <svcrdma/tunables.h>

#include "message.h"

#define MAX_CALLERS 320

/* One client's connections, of which it has one at a time. */
struct caller {
	struct svcrdma_conn *conn;
	u8 host;
	u32 connections, grant, asks_for;
	bool accepted;			/* by nfsd */
	u32 greeted_on;			/* the connection's number */
	u64 proof;
	struct list_head requests;
};

struct request {
	struct list_head node;
	u32 xid, segments;
	struct shape shape;
	u32 sent_on;			/* the connection's number */
	u32 slot;			/* that it names, if any */
	bool wary;			/* it offers a Reply chunk although the reply fits inline */
	struct message call;
	u8 *call_memory, *reply_memory;
};

struct server {
	struct svc_xprt listener;
	struct svcrdma_accept_queue *queue;	/* NULL once the listener is closed */
	struct rpcrdma_cause first_loss;
	u32 losses, insecure, unkept, notices;
	bool threads_poll;

	/* The clients. All functions below work on @caller and its @conn. */
	struct caller callers[MAX_CALLERS], *caller;
	u32 caller_count;
	struct svcrdma_conn *conn;
	struct {
		u32 reads, writes, replies, long_calls, invalidated;
	} chunks;
};

extern struct server server;

#define for_each_caller(each) \
	for (struct caller *each = server.callers; server_turn_to(each); each++)

/* Starts a scenario, with the tunables at their defaults. Set them, then connect. */
void server_start(const struct fake_adapter *adapter);
/* The scenario starts with a caller on host 2. */
struct caller *server_add_caller(u8 host);
/* Returns false, and changes nothing, beyond the last caller. */
bool server_turn_to(struct caller *caller);
/* Lets go of the last connection, and asks for one. Returns false if the listener refuses. */
bool server_request(void);
/* nfsd takes a connection of any caller, if it has been told of one. */
struct caller *server_accept(void);
void server_close_listener(void);
/* Asks, and has nfsd accept. Returns false if the connection is refused. */
bool server_connect(void);
/* As our client does first. Returns true if it is answered. */
bool server_greet(u32 flags);

static inline bool server_expects_trailer(void)
{
	return server.caller->greeted_on == server.caller->connections;
}

/* Starts a caller that is our client, and has taken over its lineage. */
struct caller *server_add_ours(u8 host);
/* Stops nfsd, and checks that nothing is left over. */
void server_finish(void);

/* A thread with the next call, or NULL. It keeps the connection's memory alive. */
struct svc_rqst *thread_take(void);
/* Both end the thread. */
void thread_reply(struct svc_rqst *thread, const struct shape *shape);
void thread_drop(struct svc_rqst *thread);
/* Checks every byte of the call, and replies as its request expects. */
void thread_serve(struct svc_rqst *thread);

/* Each of its chunks has @segments segments, under as many keys. */
struct request *request_start(u32 xid, struct shape shape, u32 segments);
struct request *request_find(u32 xid);
void request_end(struct request *request);
/* Sends what the credits allow. */
void requester_transmit(void);
/* Checks the replies that have come, and ends their requests. */
void requester_collect(void);
/* Gives each caller one turn on both sides. Returns true if any request is left. */
bool requester_exchange(void);
/* Runs both sides, connecting again if need be, until every request is answered. */
void requester_complete(void);

#endif
