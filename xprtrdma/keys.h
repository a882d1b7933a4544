/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_KEYS_H
#define XPRTRDMA_KEYS_H

#include <linux/mutex.h>
#include <rdma/rdma_cm.h>
#include <rpcrdma/proof.h>

/* A network namespace's keys, and the listeners to which servers deliver them. */
struct xprtrdma_keys {
	struct mutex listening;		/* guards this group */
	u32 links;
	struct rdma_cm_id *listeners[2];	/* IPv4 and IPv6 */

	spinlock_t lock;		/* guards this group; nests inside all other locks */
	struct list_head list;		/* the most recently used first */
	u32 count;
};

struct xprtrdma_keys *xprtrdma_keys_of(struct net *net);
void xprtrdma_keys_init(struct xprtrdma_keys *keys);
void xprtrdma_keys_get(struct net *net);
void xprtrdma_keys_put(struct net *net);

/* @id has its route. */
int xprtrdma_keys_listen(const struct rdma_cm_id *id);
int xprtrdma_keys_offer(const struct rdma_cm_id *id, u32 *key_id, u64 *holder);
u64 xprtrdma_keys_prove(struct net *net, u64 holder, u64 challenge);

#endif
