/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_WORKER_H
#define XPRTRDMA_PATH_WORKER_H

#include "path.h"

/* @path starts out zeroed. With no @conn_ops, its connections carry only their greeting. */
void xprtrdma_path_init(struct xprtrdma_path *path, const struct xprtrdma_path_ops *ops,
			const struct xprtrdma_conn_ops *conn_ops, struct net *net, u32 xprt_id,
			void *context);
void xprtrdma_path_destroy(struct xprtrdma_path *path);

#endif
