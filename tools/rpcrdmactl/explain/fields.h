/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time and host of a message that is a field of a record: the journal's JSON, export
 * and verbose forms, and dmesg --json. They are found by name, so a record may be wrapped or cut.
 */
#ifndef RPCRDMACTL_FIELDS_H
#define RPCRDMACTL_FIELDS_H

#include "stamp.h"

/* How far from its message the rest of a record is looked for. */
#define FIELDS_REACH 2048

enum fields_form { FIELDS_NONE, FIELDS_JSON, FIELDS_LINES };

/* Of the message at @at, in a text that begins at @start. */
enum fields_form fields_find_form(const char *start, const char *at);
/* Returns false if the record has no time. */
bool fields_set_stamp(struct stamp *stamp, enum fields_form form, const char *start, const char *at,
		      const char *end);
/* The journal's time of the first record between @at and @end. Returns false if it has none. */
bool fields_find_time(struct stamp *stamp, const char *at, const char *end);

#endif
