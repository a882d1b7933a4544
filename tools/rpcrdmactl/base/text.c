// SPDX-License-Identifier: GPL-2.0
#include "text.h"

/* As in the modules' files: what is not printable ASCII becomes a backslash and octal digits. */
struct phrase text_escape(const char *raw)
{
	struct phrase safe = {};
	char *end = safe.text;

	for (; *raw && end + sizeof("\\000") <= safe.text + sizeof(safe.text); raw++) {
		unsigned char byte = *raw;

		if (byte >= ' ' && byte <= '~' && byte != '\\')
			*end++ = byte;
		else
			end += sprintf(end, "\\%03o", byte);
	}
	return safe;
}

char *text_unescape(char *value)
{
	char *to = value;

	for (const char *from = value; *from; to++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0');
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return value;
}

struct phrase text_duration(int64_t ms)
{
	long long s = ms / 1000;

	if (ms < 1000)
		return text_format("%lldms", (long long)ms);
	if (s < 60)
		return text_format("%lld.%llds", s, (long long)ms % 1000 / 100);
	if (s < 3600)
		return text_format("%lldm%02llds", s / 60, s % 60);
	if (s < 86400)
		return text_format("%lldh%02lldm", s / 3600, s / 60 % 60);
	return text_format("%lldd%02lldh", s / 86400, s / 3600 % 24);
}

static struct phrase scaled(double number, const char *const units[], size_t count)
{
	size_t unit = 0;

	for (; number >= 999.5 && unit < count - 1; unit++)
		number /= 1000;
	return text_format("%.*f%s", !unit || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2, number,
			   units[unit]);
}

struct phrase text_latency(double us)
{
	static const char *const units[] = { "us", "ms", "s" };

	return scaled(us, units, ARRAY_SIZE(units));
}

struct phrase text_quantity(double number)
{
	static const char *const units[] = { "", "k", "M", "G", "T" };

	return scaled(number, units, ARRAY_SIZE(units));
}

struct phrase text_format(const char *format, ...)
{
	struct phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
	va_end(arguments);
	return phrase;
}

void text_append(struct phrase *phrase, const char *format, ...)
{
	size_t used = strlen(phrase->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase->text + used, sizeof(phrase->text) - used, format, arguments);
	va_end(arguments);
}

void text_copy_sized(char *field, size_t size, const char *source)
{
	*(char *)mempcpy(field, source, strnlen(source, size - 1)) = '\0';
}

void *checked(void *allocation)
{
	if (!allocation)
		fail(EXIT_PROBLEM, "out of memory");
	return allocation;
}
