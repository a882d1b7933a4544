/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_MOVE_H
#define XPRTRDMA_LINK_MOVE_H

#include "link.h"

/* From the active path's worker. */
void xprtrdma_move_review(struct xprtrdma_link *link);
void xprtrdma_move_hold(struct xprtrdma_link *link);
void xprtrdma_move_stop_waiting(struct xprtrdma_link *link);
void xprtrdma_move_note_end(struct xprtrdma_link *link, const struct rpcrdma_cause *cause);

void xprtrdma_move_check_quiet(struct xprtrdma_link *link);

#endif
