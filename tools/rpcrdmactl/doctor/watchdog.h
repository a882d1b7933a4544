/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_WATCHDOG_H
#define RPCRDMACTL_WATCHDOG_H

#include "findings.h"

/* Gives up on @checks at @deadline. Of what they change, only the document is kept. */
void watchdog_run(struct doctor *doctor, void (*checks)(struct doctor *doctor), int64_t deadline);
/* Says what comes next, and what to do if it never ends. */
void watchdog_step(struct doctor *doctor, const char *step, const char *remedy);

#endif
