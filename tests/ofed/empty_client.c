// SPDX-License-Identifier: GPL-2.0
/* It has our module's name and a higher version, and does nothing. */
#include <linux/module.h>

MODULE_VERSION("25.10");
MODULE_DESCRIPTION("Stand-in for one of OFED's empty modules");
MODULE_LICENSE("GPL");
