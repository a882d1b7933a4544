// SPDX-License-Identifier: GPL-2.0
/* The module that everything depends on which is built against OFED. */
#include <linux/compat-2.6.h>

void mlx_backport_dependency_symbol(void)
{
}
EXPORT_SYMBOL(mlx_backport_dependency_symbol);

MODULE_DESCRIPTION("Stand-in for OFED's compatibility module");
MODULE_LICENSE("GPL");
