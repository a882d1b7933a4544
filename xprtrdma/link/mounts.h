/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_MOUNTS_H
#define XPRTRDMA_LINK_MOUNTS_H

#include "link.h"

void xprtrdma_mounts_init(struct xprtrdma_link *link);
void xprtrdma_mounts_attend(struct xprtrdma_link *link);
void xprtrdma_mounts_await(struct xprtrdma_link *link);

#endif
