// SPDX-License-Identifier: GPL-2.0
/*
 * Every message's time is needed to order it, and regexec() would take minutes over a large log.
 */
#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "devices.h"
#include "stamp.h"

#define DIGITS		"0123456789"
#define SYSLOG_TAG	" kernel"
/* How far before its message the tag can be, with the kernel's own time and a device between. */
#define TAG_REACH	72
#define US_PER_DAY	(86400 * US_PER_S)
#define LEAP_DAY	(1078012800 * US_PER_S)
#define LEAP_YEAR_US	(366 * US_PER_DAY)
/* No machine has been up so long. */
#define EPOCH_SECONDS	1000000000

/* A letter in @shape stands for a digit, and a run of them for one of @numbers. */
static bool take_shape(const char **at, const char *shape, int *numbers)
{
	const char *next = *at;
	int number = 0;

	for (; *shape; shape++, next++) {
		if (isalpha(*shape) ? !isdigit(*next) : *next != *shape)
			return false;
		if (!isalpha(*shape))
			continue;
		number = 10 * number + *next - '0';
		if (shape[1] != *shape) {
			*numbers++ = number;
			number = 0;
		}
	}
	*at = next;
	return true;
}

/* After the point or comma. Only @most digits belong to it. */
static int64_t take_fraction(const char **at, size_t most)
{
	int64_t us = 0, unit = US_PER_S;

	for (; most && isdigit(**at); most--, (*at)++) {
		unit /= 10;
		us += (**at - '0') * unit;
	}
	return us;
}

static bool take_clock(const char **at, int64_t *us)
{
	int parts[3];

	if (!take_shape(at, "hh:mm:ss", parts))
		return false;
	*us = ((parts[0] * 60 + parts[1]) * 60 + parts[2]) * US_PER_S;
	if ((**at == '.' || **at == ',') && isdigit((*at)[1])) {
		(*at)++;
		*us += take_fraction(at, 9);
	}
	return true;
}

static int64_t midnight(int year, int month, int day)
{
	return timegm(&(struct tm){ .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day }) *
	       US_PER_S;
}

/* These return the end of the time that @at begins with, or NULL. */
static const char *match_iso(const char *at, struct instant *instant)
{
	const char *zone;
	int date[3], offset[2];

	if (!take_shape(&at, "yyyy-mm-dd", date) || (*at != 'T' && *at != ' '))
		return NULL;
	at++;
	if (!take_clock(&at, &instant->us))
		return NULL;
	instant->us += midnight(date[0], date[1], date[2]);
	instant->clock = STAMP_DATED;
	zone = at + 1;
	if ((*at != '+' && *at != '-') ||
	    !(take_shape(&zone, "hh:mm", offset) || take_shape(&zone, "hhmm", offset)))
		return at + (*at == 'Z');
	instant->us += (*at == '+' ? -60 : 60) * (offset[0] * 60 + offset[1]) * US_PER_S;
	return zone;
}

static const char *match_syslog(const char *at, struct instant *instant)
{
	static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
	int month = 0, day, minute[2], year = STAMP_LEAP_YEAR;

	while (month < 12 && strncmp(at, months + 3 * month, 3))
		month++;
	if (month == 12)
		return NULL;
	at += 3 + (at[3] == ' ');
	if (!take_shape(&at, "dd ", &day) && !take_shape(&at, "d ", &day))
		return NULL;
	/* dmesg -H gives the minute now and then, and otherwise the time since the last line. */
	if (!take_clock(&at, &instant->us))
		return take_shape(&at, "hh:mm", minute) ? at : NULL;
	instant->clock = STAMP_YEARLESS;
	/* A host's name can begin with digits too. */
	if (*at == ' ' && strspn(at + 1, DIGITS) == 4 && strchr(" ]\"", at[5]) &&
	    take_shape(&at, " yyyy", &year))
		instant->clock = STAMP_DATED;
	instant->us += midnight(year, month + 1, day);
	return at;
}

static const char *match_clock(const char *at, struct instant *instant)
{
	if (!take_clock(&at, &instant->us))
		return NULL;
	instant->clock = STAMP_TIME_OF_DAY;
	return at;
}

static const char *match_seconds(const char *at, struct instant *instant)
{
	const char *digits = at + (*at == '+'), *end = digits + strspn(digits, DIGITS);
	int64_t us, seconds;

	if (end == digits || *end++ != '.' || strspn(end, DIGITS) < 6)
		return NULL;
	us = take_fraction(&end, 9);
	seconds = strtoll(digits, NULL, 10);
	if (digits == at && seconds < 100LL * EPOCH_SECONDS)
		*instant = (struct instant){ seconds * US_PER_S + us,
					     seconds < EPOCH_SECONDS ? STAMP_UPTIME : STAMP_DATED };
	return end;
}

static const char *match_time(const char *at, struct instant *instant)
{
	if (isupper(*at))
		return match_syslog(at, instant);
	if (!isdigit(*at) && *at != '+')
		return NULL;
	return match_iso(at, instant) ?: match_clock(at, instant) ?: match_seconds(at, instant);
}

/* dmesg -d and journalctl -o short-delta add the time since the last line, as <0.000100>. */
static bool is_delta(const char *prefix, const char *time)
{
	time -= time > prefix && time[-1] == ' ';
	return time > prefix && time[-1] == '<';
}

/* The end of "0000:41:00.0" looks like a time of day. */
static bool is_pci_address(const char *prefix, const char *time)
{
	return time - prefix >= 2 && isxdigit(time[-2]) && isxdigit(time[-1]) && time[2] == ':' &&
	       devices_index(time + 3) >= 0 && !isdigit(time[10]);
}

static void find_last_time(struct stamp *stamp, const char *prefix)
{
	for (const char *at = prefix; *at;) {
		struct instant instant = {};
		const char *end = match_time(at, &instant);

		if (end && !is_delta(prefix, at) && !is_pci_address(prefix, at)) {
			stamp->instant = instant;
			text_copy_sized(stamp->time, min(sizeof(stamp->time), (size_t)(end - at + 1)),
					at);
		}
		at = end ?: at + 1;
	}
}

/* The tag ends in a colon or a process id, or as in RFC 5424. */
static bool is_tag(const char *at)
{
	at += strlen(SYSLOG_TAG);
	return *at == ':' || *at == '[' || !strncmp(at, " - ", 3);
}

/* A program's tag, such as " mount[2210]:", if it is the first word after the host. */
static char *find_program_tag(char *text)
{
	char *end = strstr(text, "]: "), *tag = end ? memrchr(text, ' ', end - text) : NULL;

	return tag && isalpha(tag[1]) && memchr(tag, '[', end - tag) ? tag : NULL;
}

/* pdsh and clush put it before each line of dmesg, as in "node1: [ 100.000000]". */
static void find_leading_host(struct stamp *stamp, const char *prefix, size_t length)
{
	const char *end = prefix + length, *newline = memrchr(prefix, '\n', length);
	const char *line = newline ? newline + 1 : prefix, *at = line;

	while (at < end && (isalnum(*at) || *at == '.' || *at == '-'))
		at++;
	if (end - at >= 3 && !memcmp(at, ": [", 3) && strncmp(line, "kernel:", 7) &&
	    *stamp->time && memmem(at, end - at, stamp->time, strlen(stamp->time)))
		text_copy_sized(stamp->host, min(sizeof(stamp->host), (size_t)(at - line + 1)), line);
}

void stamp_set(struct stamp *stamp, const char *prefix, size_t length)
{
	size_t kept = min(length, STAMP_PREFIX_MAX - 1);
	char text[STAMP_PREFIX_MAX], *tag = NULL, *host;

	*(char *)mempcpy(text, prefix + length - kept, kept) = '\0';
	for (char *at = text; (at = strchr(at, '\n'));)
		*at = ' ';
	*stamp = (struct stamp){};
	for (char *at = text + kept - min(kept, TAG_REACH); (at = strstr(at, SYSLOG_TAG)); at++)
		tag = is_tag(at) ? at : tag;
	tag = tag ?: find_program_tag(text + kept - min(kept, TAG_REACH));

	/* Cutting here also prefers syslog's wall clock to the kernel's uptime. */
	if (tag) {
		*tag = '\0';
		host = strrchr(text, ' ');
		if (host && !strpbrk(host, ":]")) {
			text_copy(stamp->host, host + 1);
			*host = '\0';
		}
	}
	find_last_time(stamp, text);
	if (!tag)
		find_leading_host(stamp, prefix, length);
}

static struct tm parts_of(int64_t us)
{
	time_t seconds = us / US_PER_S;
	struct tm parts;

	return *gmtime_r(&seconds, &parts);
}

void stamp_set_dated(struct stamp *stamp, int64_t us)
{
	struct tm parts = parts_of(us);

	*stamp = (struct stamp){ .instant = { us, STAMP_DATED } };
	strftime(stamp->time, sizeof(stamp->time), "%F %T UTC", &parts);
}

int stamp_year_of(int64_t us)
{
	return parts_of(us).tm_year + 1900;
}

int64_t stamp_in_year(struct instant instant, int year)
{
	struct tm parts;

	if (year == STAMP_LEAP_YEAR)
		return instant.us;
	parts = parts_of(instant.us);
	return midnight(year, parts.tm_mon + 1, parts.tm_mday) + instant.us % US_PER_DAY;
}

int64_t stamp_ms_between(struct instant from, struct instant to)
{
	if (!from.clock || from.clock != to.clock)
		return -1;
	/* Most years have no leap day. */
	if (from.clock == STAMP_YEARLESS && from.us < LEAP_DAY && to.us >= LEAP_DAY + US_PER_DAY)
		to.us -= US_PER_DAY;
	if (from.clock == STAMP_YEARLESS && to.us < from.us - LEAP_YEAR_US / 2)
		to.us += LEAP_YEAR_US;
	return to.us < from.us ? -1 : (to.us - from.us + 500) / 1000;
}
