/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_ACTIVE_H
#define XPRTRDMA_LINK_ACTIVE_H

#include "link.h"

enum xprtrdma_demand xprtrdma_active_demand(struct xprtrdma_link *link, struct xprtrdma_path *path);
void xprtrdma_active_follow_word(struct xprtrdma_link *link);
void xprtrdma_active_update(struct xprtrdma_link *link);
void xprtrdma_active_attend_session(struct xprtrdma_link *link);

#endif
