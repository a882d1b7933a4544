/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A deadline is a reading of the monotonic clock, in microseconds.
 */
#ifndef RPCRDMACTL_DEADLINE_H
#define RPCRDMACTL_DEADLINE_H

#include <linux/kernel.h>
#include <time.h>

static inline int64_t clock_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static inline int64_t deadline_in(int64_t ms)
{
	return clock_us() + ms * 1000;
}

static inline int deadline_left_ms(int64_t deadline)
{
	int64_t left = (deadline - clock_us() + 999) / 1000;

	return max(left, 0);
}

/* @ms from now, but no later than @outer. */
static inline int64_t deadline_within(int64_t outer, int64_t ms)
{
	int64_t inner = deadline_in(ms);

	return min(inner, outer);
}

/* For system calls that take no timeout: from @deadline on, they fail with EINTR. */
void deadline_start_interrupts(int64_t deadline);
void deadline_stop_interrupts(void);

#endif
