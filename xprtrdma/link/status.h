/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_STATUS_H
#define XPRTRDMA_LINK_STATUS_H

#include "link.h"

extern struct rpcrdma_status_list xprtrdma_links;
extern const struct seq_operations xprtrdma_status_operations;

void xprtrdma_status_mountstats(struct rpc_xprt *xprt, struct seq_file *seq);

#endif
