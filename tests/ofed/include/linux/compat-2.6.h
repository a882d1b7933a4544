/* SPDX-License-Identifier: GPL-2.0 */
/* Like OFED's, this brings in the kernel's headers early, and a dependency on mlx_compat. */
#ifndef OFED_COMPAT_H
#define OFED_COMPAT_H

#include <linux/module.h>

/* OFED's own probes have names like this, with answers that we must not take for ours. */
#define HAVE_XPO_SECURE_PORT 1

void mlx_backport_dependency_symbol(void);

static void (*const ofed_dependency)(void) __used = mlx_backport_dependency_symbol;

#endif
