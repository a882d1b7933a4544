/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_EXPLORE_H
#define MODEL_EXPLORE_H

#include "world.h"

struct findings {
	enum violation violation;
	u32 states;
	u32 transitions;
	u32 moves;
	u32 moves_made;		/* a bit for each */
	bool cell_used[XPRTRDMA_STATES][XPRTRDMA_EVENTS];
};

extern const char *const violation_names[VIOLATIONS];

/* Stops at the first violation. With @tell it prints the shortest way there. */
struct findings explore(const struct scenario *scenario, bool tell);

#endif
