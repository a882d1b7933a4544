/* SPDX-License-Identifier: GPL-2.0 */
/* The server module, with nfsd's part played above it and a client's below. */
#ifndef SERVER_H
#define SERVER_H

#include <svcrdma/conn.h>
#include <svcrdma/tunables.h>

#include "message.h"

struct request {
	struct list_head node;
	u32 xid, segments;
	struct shape shape;
	u32 sent_on;			/* the connection's number */
	struct message call;
	u8 *call_memory, *reply_memory;
};

struct server {
	struct svcrdma_conn *conn;
	struct rpcrdma_cause first_loss;
	u32 losses;

	/* The client. */
	struct list_head requests;
	u32 grant;
	struct {
		u32 reads, writes, replies, long_calls, invalidated;
	} chunks;
};

extern struct server server;

/* Starts a scenario, with the tunables at their defaults. Set them, then connect. */
void server_start(const struct fake_adapter *adapter);
/* Lets go of the last connection. Returns false if the new one is refused. */
bool server_connect(void);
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
/* Runs both sides, connecting again if need be, until every request is answered. */
void requester_complete(void);

#endif
