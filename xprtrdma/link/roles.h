/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_ROLES_H
#define XPRTRDMA_LINK_ROLES_H

#include <linux/kernel.h>

#include "path/demand.h"

#define XPRTRDMA_PATHS 2

/* How far a path's connection has come, as its link sees it. */
enum xprtrdma_phase {
	XPRTRDMA_NO_CONN,
	XPRTRDMA_OPENING,
	XPRTRDMA_DISMISSED,		/* opening, but no longer to take calls */
	XPRTRDMA_OPEN,
	XPRTRDMA_RETIRED,		/* open, but only to finish its calls */
	XPRTRDMA_ENDING,
};

/* New calls take the active path. The other is the spare. */
struct xprtrdma_roles {
	u8 active;
	u8 phase[XPRTRDMA_PATHS];
	bool has_successor;		/* the spare is to take over from the active path */
	bool closing;
};

/* What else decides the demand on a path. */
struct xprtrdma_needs {
	bool spare_has_calls;		/* in flight on it, or bound to it */
	bool is_stranded;		/* these three are of the active path */
	bool is_moving;
	bool takes_callbacks;
};

static inline bool xprtrdma_roles_is_open(const struct xprtrdma_roles *roles, u32 path)
{
	return roles->phase[path] == XPRTRDMA_OPEN || roles->phase[path] == XPRTRDMA_RETIRED;
}

enum xprtrdma_demand xprtrdma_roles_demand(const struct xprtrdma_roles *roles, u32 path,
					   struct xprtrdma_needs needs);
void xprtrdma_roles_enter(struct xprtrdma_roles *roles, u32 path, enum xprtrdma_phase phase);
bool xprtrdma_roles_claim_spare(struct xprtrdma_roles *roles, bool spare_has_calls);
void xprtrdma_roles_dismiss_successor(struct xprtrdma_roles *roles);
bool xprtrdma_roles_retire(struct xprtrdma_roles *roles);

#endif
