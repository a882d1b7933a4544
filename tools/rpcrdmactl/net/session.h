/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An RPC-over-RDMA connection from user space, with one NULL call at a time.
 * null.c makes the calls. Nothing waits beyond its deadline.
 */
#ifndef RPCRDMACTL_SESSION_H
#define RPCRDMACTL_SESSION_H

#include <rdma/rdma_cma.h>
#include <rpcrdma/cause.h>
#include <rpcrdma/handshake.h>

#include "target.h"

/* Sizes count the transport header. The smallest is that header and a bare NULL call. */
#define SESSION_SMALL_CALL	68U
#define SESSION_MAX_CALL	65536U
#define SESSION_RECEIVES	2

/* A packet of about this size passes any network. */
#define SESSION_SAFE_SIZE	1024U

struct session_buffers {
	u8 call[SESSION_MAX_CALL];
	u8 long_call_header[RPCRDMA_MIN_INLINE];
	u8 replies[SESSION_RECEIVES][RPCRDMA_DEFAULT_INLINE];
};

struct session {
	union address server, from;
	struct rdma_event_channel *events;
	struct rdma_cm_id *id;
	struct ibv_comp_channel *completions;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct session_buffers *buffers;
	u32 xid;

	/* What is known so far. It outlasts session_close(). */
	char device[IBV_SYSFS_NAME_MAX];
	unsigned int port;
	bool iwarp;
	bool was_rejected;		/* for whatever cause, so the peer was reached */
	unsigned int mtu;		/* zero on iWARP, which has none of its own */
	struct rpcrdma_handshake agreed;
	bool offers_invalidation;
	u32 credits;
	u32 call_size;			/* of the last call, and of the last reply */
	u32 reply_size;
	struct rpcrdma_cause cause;	/* of the failure */
	const char *failed_call;	/* into a library, if that was the failure */
};

/* Tries the target's addresses in turn. Close the session even if this fails. */
bool session_open_target(struct session *session, const struct target *target, int64_t deadline);
bool session_open(struct session *session, const union address *server, const union address *from,
		  int64_t deadline);
void session_close(struct session *session);

/* The size of a call that fills a packet. */
unsigned int session_full_size(const struct session *session);
struct phrase session_failure(const struct session *session);

/* For null.c. These return false once they have set the cause. */
bool session_fail(struct session *session, enum rpcrdma_reason reason, int error);
bool session_post_receive(struct session *session, unsigned int index);
bool session_await(struct session *session, enum rdma_cm_event_type wanted, int64_t deadline);

#endif
