/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds messages in text as people paste it. Nothing depends on where lines
 * break, and the memory used does not depend on the input.
 */
#ifndef RPCRDMACTL_SCANNER_H
#define RPCRDMACTL_SCANNER_H

#include "order.h"
#include "readers.h"

enum scanner_escape { ESCAPE_NONE, ESCAPE_BEGUN, ESCAPE_SEQUENCE };

/* Starts out as zeroes. */
struct scanner {
	struct order order;
	struct context context;
	enum scanner_escape escape;
	size_t length;
	size_t done;		/* no marker starts before this, unless it has been read */
	char window[65536];
};

/* The file's first bytes show whether it has the newest line first. They are not yet read. */
void scanner_begin(struct scanner *scanner, const char *bytes, size_t length);
/* The input may be cut into pieces anywhere. */
void scanner_feed(struct scanner *scanner, const char *bytes, size_t length);
void scanner_finish(struct scanner *scanner);

#endif
