/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Strings for people. Whatever comes from a log, a peer or the command line
 * passes through text_escape() before it is kept or shown.
 */
#ifndef RPCRDMACTL_TEXT_H
#define RPCRDMACTL_TEXT_H

#include <stdarg.h>
#include <string.h>

#include "fail.h"

/* Returned by value, so that a call can stand among printf()'s arguments. */
struct phrase {
	char text[512];
};

struct phrase text_escape(const char *raw);
/* The reverse, in place. */
char *text_unescape(char *value);
struct phrase text_duration(int64_t ms);
/* Both in at most six characters, as "1.25ms" and "12.5M". */
struct phrase text_latency(double us);
struct phrase text_quantity(double number);
__printf(1, 2) struct phrase text_format(const char *format, ...);
__printf(2, 3) void text_append(struct phrase *phrase, const char *format, ...);
void *checked(void *allocation);

/* Cuts @source to fit the array @field. */
#define text_copy(field, source) text_copy_sized(field, sizeof(field), source)
void text_copy_sized(char *field, size_t size, const char *source);

static inline bool text_is(const char *text, const char *other)
{
	return text && other && !strcmp(text, other);
}

static inline const char *text_plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
