/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_POOL_H
#define SVCRDMA_POOL_H

#include <rpcrdma/pages.h>

int svcrdma_pool_take(struct rpcrdma_pages *vector, u32 length, gfp_t gfp);
void svcrdma_pool_give(struct rpcrdma_pages *vector);
void svcrdma_pool_empty(void);

#endif
