/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_ROOTS_H
#define XPRTRDMA_RAILS_ROOTS_H

#include "server.h"

/* These take servers->lock. A list is made by adding each root, and ends with the rest dropped. */
bool xprtrdma_roots_are_due(struct xprtrdma_servers *servers, const struct sockaddr_storage *address);
void xprtrdma_roots_add(struct xprtrdma_servers *servers, const struct sockaddr_storage *address,
			const struct xprtrdma_root *root);
void xprtrdma_roots_end_list(struct xprtrdma_servers *servers,
			     const struct sockaddr_storage *address, u64 began);

/* For a connection to @target. *@since is zero at first, and then keeps its place. */
bool xprtrdma_roots_find_next(struct xprtrdma_servers *servers, const struct xprtrdma_target *target,
			      u64 *since, struct xprtrdma_root *root);
void xprtrdma_roots_note(struct xprtrdma_servers *servers, const struct xprtrdma_target *target,
			 const struct xprtrdma_root *root, struct xprtrdma_evidence evidence);
enum rpcrdma_reason xprtrdma_roots_conclude(struct xprtrdma_servers *servers,
					    const struct xprtrdma_target *target);

/* The caller holds the lock. */
void xprtrdma_roots_assess(struct xprtrdma_server *server);
bool xprtrdma_roots_are_awaited(const struct xprtrdma_server *server);
const char *xprtrdma_roots_proof_name(const struct xprtrdma_server *server, u32 number);

#endif
