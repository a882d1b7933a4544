/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_PROVER_H
#define XPRTRDMA_PATH_PROVER_H

#include "path.h"

/* From the path's worker: ahead of the greeting, after each reply, and once none can come. */
void xprtrdma_prover_begin(struct xprtrdma_path *path);
void xprtrdma_prover_advance(struct xprtrdma_path *path);
void xprtrdma_prover_free(struct xprtrdma_path *path);

void xprtrdma_prover_on_reply(struct xprtrdma_conn *conn, const struct xprtrdma_answer *answer);

#endif
