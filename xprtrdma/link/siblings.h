/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_SIBLINGS_H
#define XPRTRDMA_LINK_SIBLINGS_H

#include "link.h"

void xprtrdma_siblings_init(struct xprtrdma_link *link);
void xprtrdma_siblings_attend(struct xprtrdma_link *link, struct rpc_task *task);

#endif
