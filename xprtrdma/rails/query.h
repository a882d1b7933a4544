/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_QUERY_H
#define XPRTRDMA_RAILS_QUERY_H

#include <rpcrdma/wire.h>

#include "proof.h"

enum xprtrdma_query_step {
	XPRTRDMA_QUERY_NONE,
	XPRTRDMA_QUERY_GETATTR3,
	XPRTRDMA_QUERY_ACCESS3,
	XPRTRDMA_QUERY_MOUNTS_SESSION,
	XPRTRDMA_QUERY_EXCHANGE_ID,
	XPRTRDMA_QUERY_CREATE_SESSION,
	XPRTRDMA_QUERY_ROOT4,
	XPRTRDMA_QUERY_DESTROY_SESSION,
	XPRTRDMA_QUERY_DESTROY_CLIENTID,
};

/* The calls of one connection. All zero at first, but for @nonce. */
struct xprtrdma_query {
	u64 nonce;
	enum xprtrdma_query_step step;	/* none once @evidence is complete */
	struct xprtrdma_root root;
	struct xprtrdma_evidence evidence;

	/* A session of its own, as the slots of the mount's are NFS's. */
	u32 minor_version;
	bool has_client, has_session;
	u64 client_id;
	u32 sequence;
	u32 server_owner;
	u8 session[XPRTRDMA_SESSION_SIZE];
};

u32 xprtrdma_query_hash_owner(const void *owner, u32 length);
void xprtrdma_query_begin_root(struct xprtrdma_query *query);
void xprtrdma_query_begin_end(struct xprtrdma_query *query);
/* Both cursors are within one page. */
void xprtrdma_query_encode(const struct xprtrdma_query *query, struct rpcrdma_cursor *call, u32 xid);
bool xprtrdma_query_decode(struct xprtrdma_query *query, struct rpcrdma_cursor *reply);

#endif
