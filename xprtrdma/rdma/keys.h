/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_KEYS_H
#define XPRTRDMA_RDMA_KEYS_H

#include <rdma/rdma_cm.h>
#include <rpcrdma/proof.h>

int xprtrdma_keys_register(void);
void xprtrdma_keys_unregister(void);
void xprtrdma_keys_get(struct net *net);
void xprtrdma_keys_put(struct net *net);

/* @id has its route. */
int xprtrdma_keys_listen(const struct rdma_cm_id *id);
int xprtrdma_keys_offer(const struct rdma_cm_id *id, u32 *key_id, u64 *holder);
u64 xprtrdma_keys_prove(struct net *net, u64 holder, u64 challenge);

#endif
