/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_PATH_RAIL_PINGS_H
#define XPRTRDMA_PATH_RAIL_PINGS_H

#include "path.h"

struct xprtrdma_rail_pings;

/* One caller at a time, from the watch of the open path @path. *@pings is NULL at first. */
void xprtrdma_rail_pings_attend(struct xprtrdma_rail_pings **pings, struct xprtrdma_path *path);
void xprtrdma_rail_pings_free(struct xprtrdma_rail_pings *pings);

#endif
