/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What only the client takes from SUNRPC's and NFS's private fields, and why.
 * Check these against a new kernel, with those of <rpcrdma/internals.h>.
 */
#ifndef XPRTRDMA_INTERNALS_H
#define XPRTRDMA_INTERNALS_H

#include <rpcrdma/internals.h>

/*
 * The pages that hold a call's bulk data, or else are to receive its reply's. krb5p has
 * put its own in the place of a WRITE's, which then are left only in NFS's arguments.
 */
struct page **rpcrdma_rqst_data_pages(const struct rpc_rqst *rqst, u32 *count);

/* In host order. SUNRPC gives an XID only to a task, and a call of our own has none. */
u32 rpcrdma_xprt_next_xid(struct rpc_xprt *xprt);

/*
 * A transport is not told NFS's minor version. From NFSv4.1 on, a client's first
 * transport has a service for callbacks.
 */
bool rpcrdma_clnt_has_session(const struct rpc_clnt *client);

/* SUNRPC can only walk them, and that sleeps. */
u32 rpcrdma_clnt_transports(const struct rpc_clnt *client);

struct nfs_client;

/* Only NFS knows struct nfs4_session, whose first member this is. The client must have one. */
const u8 *rpcrdma_nfs_session_id(const struct nfs_client *client);

/* NFS replaces it when it recovers its lease, and takes no lock for that or to read it. */
const struct nfs41_server_owner *rpcrdma_nfs_server_owner(const struct nfs_client *client);

#endif
