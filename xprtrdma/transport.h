/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_TRANSPORT_H
#define XPRTRDMA_TRANSPORT_H

#include "link.h"

extern struct xprt_class xprtrdma_transport_class;

/* A link that is in no list, and holds no module reference. */
struct xprtrdma_link *xprtrdma_transport_alloc(struct xprt_create *args, u32 slots);
void xprtrdma_transport_free(struct xprtrdma_link *link);

#endif
