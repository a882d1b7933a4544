/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_PATHS_H
#define XPRTRDMA_LINK_PATHS_H

#include "link.h"

void xprtrdma_paths_init(struct xprtrdma_link *link);
void xprtrdma_paths_close(struct xprtrdma_link *link);
void xprtrdma_paths_destroy(struct xprtrdma_link *link);

#endif
