/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FAKEGPU_H
#define FAKEGPU_H

#include <linux/mm.h>

/* adapter.c */
int fakegpu_adapter_start(void);
void fakegpu_adapter_stop(void);

/* memory.c */
int fakegpu_memory_start(void);
void fakegpu_memory_stop(void);
/* The "GPU" page that @shadow stands for, or NULL. */
struct page *fakegpu_behind(struct page *shadow);

#endif
