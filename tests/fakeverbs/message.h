/* SPDX-License-Identifier: GPL-2.0 */
/* The RPCs that the tests exchange, and the peer's own codec for their transport headers. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include <rpcrdma/wire.h>

#include "fake.h"

#define MIB		(1024U * 1024)
#define CALL_HEAD	148U
#define CALL_TAIL	8U
#define REPLY_HEAD	96U
#define LARGEST_RPC	(MIB + 8192)
#define MAX_SEGMENTS	256

/* A call is a head, a payload, its pad and a tail. A reply ends with its payload's pad. */
struct shape {
	u32 call_payload, reply_payload;
	u32 page_base;		/* where each payload begins in its owner's pages */
	bool whole;		/* no payload may be split off, as with krb5i */
	bool synchronous;	/* its task can be killed */
};

static inline u32 call_length(const struct shape *shape)
{
	return CALL_HEAD + xdr_align_size(shape->call_payload) + CALL_TAIL;
}

static inline u32 reply_length(const struct shape *shape)
{
	return REPLY_HEAD + xdr_align_size(shape->reply_payload);
}

/* Both return memory that the next use of the same function overwrites. */
const u8 *call_bytes(u32 xid, const struct shape *shape);
const u8 *reply_bytes(u32 xid, const struct shape *shape);
void check_bytes(const char *what, const void *actual, const void *expected, u32 length);
void check_xdr(const char *what, const struct xdr_buf *actual, const void *expected, u32 length);

struct chunk {
	u32 count;
	struct rpcrdma_segment segments[MAX_SEGMENTS];
};

/* With at most one chunk of each kind. */
struct message {
	u32 xid, credits, type, error, position;
	u32 invalidate;
	struct chunk read, write, reply;
	u32 length;
	u8 body[RPCRDMA_MAX_INLINE];
};

u32 chunk_length(const struct chunk *chunk);
void message_init(struct message *message, u32 xid, u32 credits);
void message_append(struct message *message, const void *bytes, u32 length);
/* What our client ends each message to our server with. */
void message_append_trailer(struct message *message, u64 proof);
/* The next use of any of these four overwrites it. */
struct kvec message_encode(const struct message *message);
u32 message_header_size(const struct message *message);
bool message_send(const struct message *message);
bool message_receive(struct message *message);

#endif
