// SPDX-License-Identifier: GPL-2.0
/*
 * Which of a link's two paths takes new calls, and what the spare is for:
 *
 * - In a move it opens the next connection, before the active one is let go.
 * - Calls that must wait for their own rail stay with their path. If that is the active
 *   one, the spare connects on another rail and takes its place, so that no others wait.
 *
 * The caller holds link->roles_mutex. Nothing here sleeps or touches the device.
 */
#include "roles.h"

enum xprtrdma_demand xprtrdma_roles_demand(const struct xprtrdma_roles *roles, u32 path,
					   struct xprtrdma_needs needs)
{
	if (roles->closing)
		return XPRTRDMA_UNNEEDED;
	if (roles->phase[path] == XPRTRDMA_DISMISSED || roles->phase[path] == XPRTRDMA_RETIRED)
		return needs.spare_has_calls ? XPRTRDMA_ON_REQUEST : XPRTRDMA_UNNEEDED;
	if (path != roles->active)
		return roles->has_successor || needs.spare_has_calls || needs.is_stranded ?
		       XPRTRDMA_URGENT : XPRTRDMA_UNNEEDED;
	if (needs.is_moving)
		return XPRTRDMA_URGENT;
	/* A recall can come at any time, so such a link does not wait for a task to ask. */
	return needs.takes_callbacks ? XPRTRDMA_STANDING : XPRTRDMA_ON_REQUEST;
}

static void xprtrdma_roles_swap(struct xprtrdma_roles *roles)
{
	roles->active = !roles->active;
	roles->has_successor = false;
}

/* Not before the active connection is fenced: until then its calls cannot be sent again. */
void xprtrdma_roles_enter(struct xprtrdma_roles *roles, u32 path, enum xprtrdma_phase phase)
{
	if (phase == XPRTRDMA_OPEN && roles->phase[path] == XPRTRDMA_DISMISSED)
		phase = XPRTRDMA_RETIRED;
	roles->phase[path] = phase;
	if (roles->phase[roles->active] <= XPRTRDMA_OPENING &&
	    (roles->has_successor || roles->phase[!roles->active] == XPRTRDMA_OPEN))
		xprtrdma_roles_swap(roles);
}

/* For a move. Returns false if the spare is busy, so that the active path must make it alone. */
bool xprtrdma_roles_claim_spare(struct xprtrdma_roles *roles, bool spare_has_calls)
{
	roles->has_successor = !spare_has_calls && roles->phase[!roles->active] == XPRTRDMA_NO_CONN;
	return roles->has_successor;
}

/* The move is off. Its connection takes no call, even if that opens before it is closed. */
void xprtrdma_roles_dismiss_successor(struct xprtrdma_roles *roles)
{
	u8 *phase = &roles->phase[!roles->active];

	if (roles->has_successor && *phase == XPRTRDMA_OPENING)
		*phase = XPRTRDMA_DISMISSED;
	if (roles->has_successor && *phase == XPRTRDMA_OPEN)
		*phase = XPRTRDMA_RETIRED;
	roles->has_successor = false;
}

/* The spare takes over although the active connection is open. Returns false if it cannot. */
bool xprtrdma_roles_retire(struct xprtrdma_roles *roles)
{
	if (roles->phase[!roles->active] != XPRTRDMA_OPEN)
		return false;
	roles->phase[roles->active] = XPRTRDMA_RETIRED;
	xprtrdma_roles_swap(roles);
	return true;
}
