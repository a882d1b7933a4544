// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <err.h>
#include <regex.h>
#include <stdlib.h>
#include <time.h>

#include "stamp.h"

#define MONTH	"(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
#define CLOCK	"[0-9]{2}:[0-9]{2}:[0-9]{2}([.,][0-9]+)?"
#define ISO	"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]" CLOCK "(Z|[+-][0-9]{2}:?[0-9]{2})?"
#define SYSLOG	MONTH " [0-9]{1,2} " CLOCK "( [0-9]{4})?"
/* dmesg -H gives the minute now and then, and otherwise the time since the last line. */
#define HUMAN	MONTH " ?[0-9]{1,2} [0-9]{2}:[0-9]{2}"
#define SECONDS	"\\+?[0-9]+\\.[0-9]{6,9}"

#define SYSLOG_TAG	" kernel"
/* How far before its message the tag can be, with the kernel's own time and a device between. */
#define TAG_REACH	72

/* The tag ends in a colon or a process id, or as in RFC 5424. */
static bool is_tag(const char *at)
{
	at += strlen(SYSLOG_TAG);
	return *at == ':' || *at == '[' || !strncmp(at, " - ", 3);
}

void stamp_set(struct stamp *stamp, const char *prefix, size_t length)
{
	size_t kept = min(length, sizeof(stamp->prefix) - 1);
	char *text = stamp->prefix, *tag = NULL, *host;

	*(char *)mempcpy(text, prefix + length - kept, kept) = '\0';
	for (char *at = text; (at = strchr(at, '\n'));)
		*at = ' ';
	*stamp->host = '\0';
	for (char *at = text + kept - min(kept, TAG_REACH); (at = strstr(at, SYSLOG_TAG)); at++)
		tag = is_tag(at) ? at : tag;
	if (!tag)
		return;

	/* Cutting here also prefers syslog's wall clock to the kernel's uptime. */
	*tag = '\0';
	host = strrchr(text, ' ');
	if (host && !strpbrk(host, ":]")) {
		text_copy(stamp->host, host + 1);
		*host = '\0';
	}
}

/* dmesg -d and journalctl -o short-delta add the time since the last line, as <0.000100>. */
static bool is_delta(const char *prefix, const char *time)
{
	time -= time > prefix && time[-1] == ' ';
	return time > prefix && time[-1] == '<';
}

struct phrase stamp_time(const struct stamp *stamp)
{
	static regex_t pattern;
	static bool compiled;
	struct phrase last = {};
	regmatch_t match;

	if (!compiled && regcomp(&pattern, ISO "|" SYSLOG "|" HUMAN "|" CLOCK "|" SECONDS,
				 REG_EXTENDED))
		errx(EXIT_PROBLEM, "out of memory");
	compiled = true;
	for (const char *at = stamp->prefix; !regexec(&pattern, at, 1, &match, 0);
	     at += match.rm_eo)
		if (!is_delta(stamp->prefix, at + match.rm_so))
			last = text_format("%.*s", (int)(match.rm_eo - match.rm_so),
					   at + match.rm_so);
	return last;
}

/* Returns a number for the style of the time, or -1 if it is not one to reckon with. */
static int to_seconds(const char *text, int year, double *seconds)
{
	static const char *const styles[] = { "%Y-%m-%dT%T", "%Y-%m-%d %T", "%b %d %T", "%T" };
	int style;
	char *end;

	for (style = 0; style < (int)ARRAY_SIZE(styles); style++) {
		struct tm parts = { .tm_year = year - 1900, .tm_mday = 1 }, zone = {};
		const char *rest = strptime(text, styles[style], &parts);
		double fraction = 0, unit = 1;

		if (!rest)
			continue;
		if (*rest == '.' || *rest == ',')
			for (rest++; isdigit(*rest); rest++) {
				unit /= 10;
				fraction += (*rest - '0') * unit;
			}
		if (*rest == ' ')
			parts.tm_year = atoi(rest) - 1900;
		else
			strptime(rest, "%z", &zone);
		*seconds = timegm(&parts) - zone.tm_gmtoff + fraction;
		return style;
	}
	*seconds = strtod(text, &end);
	return isdigit(*text) && !*end && *seconds < 1e12 ? style : -1;
}

int64_t stamp_ms_between(const struct stamp *from, const struct stamp *to)
{
	struct phrase first = stamp_time(from), last = stamp_time(to);
	/* Syslog gives no year, so any will do that has these days. */
	int year = strstr(first.text, "Feb 29") || strstr(last.text, "Feb 29") ? 2004 : 2001;
	bool new_year = !strncmp(first.text, "Dec", 3) && !strncmp(last.text, "Jan", 3);
	double start, end;
	int style = to_seconds(first.text, year, &start);

	if (style < 0 || style != to_seconds(last.text, year + new_year, &end) || end < start)
		return -1;
	return (end - start) * 1000 + 0.5;
}
