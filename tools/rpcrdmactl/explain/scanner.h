/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds messages in text as people paste it. Nothing depends on where lines
 * break, and the memory used does not depend on the input.
 */
#ifndef RPCRDMACTL_SCANNER_H
#define RPCRDMACTL_SCANNER_H

#include "readers.h"
#include "timeline.h"

enum scanner_escape { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_SEQUENCE };

/* Starts out as zeroes, apart from the timeline. */
struct scanner {
	struct timeline *timeline;
	enum scanner_escape escape;
	enum dump_kind dump;
	size_t length;
	size_t done;		/* no marker starts before this, unless it has been read */
	char window[65536];
};

/* The input may be cut into pieces anywhere. */
void scanner_feed(struct scanner *scanner, const char *bytes, size_t length);
void scanner_finish(struct scanner *scanner);

#endif
