// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>

#include "fields.h"

#define EXPORT_START	"__CURSOR="
/* The cursor, behind the time that a verbose record begins with. */
#define VERBOSE_START	"[s="
#define LATEST_US	(INT64_C(100000000000) * US_PER_S)

static const char *find_first(const char *at, const char *end, const char *text)
{
	return memmem(at, end - at, text, strlen(text));
}

static const char *find_last(const char *at, const char *end, const char *text)
{
	const char *last = NULL;

	for (; (at = find_first(at, end, text)); at++)
		last = at;
	return last;
}

static const char *find_value(const char *at, const char *end, const char *name)
{
	at = find_first(at, end, name);
	if (!at)
		return NULL;
	at += strlen(name);
	return at + strspn(at, "\n\"=: ");
}

enum fields_form fields_find_form(const char *start, const char *at)
{
	const char *near = at - min(at - start, STAMP_PREFIX_MAX);

	if (find_first(near, at, "MESSAGE\"") || find_first(near, at, "\"msg\""))
		return FIELDS_JSON;
	return find_first(near, at, "MESSAGE=") ? FIELDS_LINES : FIELDS_NONE;
}

bool fields_find_time(struct stamp *stamp, const char *at, const char *end)
{
	const char *value = find_value(at, end, "__REALTIME_TIMESTAMP");
	int64_t us = value && isdigit(*value) ? strtoll(value, NULL, 10) : 0;

	if (us && us < LATEST_US)
		stamp_set_dated(stamp, us);
	return us && us < LATEST_US;
}

bool fields_set_stamp(struct stamp *stamp, enum fields_form form, const char *start, const char *at,
		      const char *end)
{
	const char *first, *opening = "{", *host;

	start = at - min(at - start, FIELDS_REACH);
	end = at + min(end - at, FIELDS_REACH);
	if (form == FIELDS_LINES)
		opening = find_last(start, at, VERBOSE_START) ? VERBOSE_START : EXPORT_START;
	first = find_last(start, at, opening);
	if (!first)
		return false;
	end = find_first(at, end, form == FIELDS_JSON ? "}" : opening) ?: end;

	if (text_is(opening, VERBOSE_START))
		stamp_set(stamp, start, first - start);
	else if (!fields_find_time(stamp, first, end))
		stamp_set(stamp, first, at - first);
	host = find_value(first, end, "_HOSTNAME");
	if (host)
		text_copy_sized(stamp->host, min(sizeof(stamp->host), strcspn(host, "\n\" ") + 1), host);
	return *stamp->time;
}
