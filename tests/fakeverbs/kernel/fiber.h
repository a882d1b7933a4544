/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks that take turns with the program's own. */
#ifndef KERNEL_FIBER_H
#define KERNEL_FIBER_H

/* @function starts at the first resume, and never returns. */
struct fiber *fiber_create(void (*function)(void));
/* From the program's own stack. Returns when the fiber yields. */
void fiber_resume(struct fiber *fiber);
void fiber_yield(struct fiber *fiber);

#endif
