/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_ATTEMPT_H
#define XPRTRDMA_PATH_ATTEMPT_H

#include "path.h"

/* From the path's worker. */
void xprtrdma_attempt_begin_step(struct xprtrdma_path *path);
void xprtrdma_attempt_begin_request(struct xprtrdma_path *path);
bool xprtrdma_attempt_keeps_waiting(struct xprtrdma_path *path);
void xprtrdma_attempt_end_request(struct xprtrdma_path *path);
void xprtrdma_attempt_drop_pings(struct xprtrdma_path *path);

#endif
