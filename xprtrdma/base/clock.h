/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_BASE_CLOCK_H
#define XPRTRDMA_BASE_CLOCK_H

#include <linux/ktime.h>

/* The clock of the policy code, in milliseconds. */
static inline u64 xprtrdma_now(void)
{
	return ktime_to_ms(ktime_get_coarse());
}

#endif
