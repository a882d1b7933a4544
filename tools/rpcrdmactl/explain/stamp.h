/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When and where a message was logged, from the text that precedes it.
 */
#ifndef RPCRDMACTL_STAMP_H
#define RPCRDMACTL_STAMP_H

#include "base/text.h"

#define STAMP_PREFIX_MAX	160
#define US_PER_S		INT64_C(1000000)

enum stamp_clock {
	STAMP_UNTIMED,		/* or not exactly enough to reckon with */
	STAMP_UPTIME,
	STAMP_TIME_OF_DAY,
	STAMP_YEARLESS,		/* as if it were in STAMP_LEAP_YEAR */
	STAMP_DATED,
};

#define STAMP_LEAP_YEAR 2004

struct instant {
	int64_t us;
	enum stamp_clock clock;
};

struct stamp {
	struct instant instant;
	char time[48];		/* as the log wrote it; empty if it wrote none */
	char host[65];
};

void stamp_set(struct stamp *stamp, const char *prefix, size_t length);
/* For a time since the epoch. */
void stamp_set_dated(struct stamp *stamp, int64_t us);
/* The same day and time of a yearless @instant, in @year. */
int64_t stamp_in_year(struct instant instant, int year);
int stamp_year_of(int64_t us);

/* Returns -1 if the two times cannot be compared. */
int64_t stamp_ms_between(struct instant from, struct instant to);

#endif
