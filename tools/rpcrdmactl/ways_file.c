// SPDX-License-Identifier: GPL-2.0
/*
 * The rails file: lines of "SERVER ALTERNATE [from LOCAL]", and comments from a #.
 */
#include <err.h>
#include <stdlib.h>

#include "ways.h"

#define MAX_SIZE	(1U << 20)
#define MAX_COMPLAINTS	20
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define NO_BREAK_SPACE	"\xc2\xa0"
#define BLANKS		" \t\f\v"

static char *read_whole(const char *path)
{
	FILE *stream = text_is(path, "-") ? stdin : fopen(path, "re");
	char *text = checked(calloc(1, MAX_SIZE + 2));
	size_t size = stream ? fread(text, 1, MAX_SIZE + 1, stream) : 0;

	if (!stream || ferror(stream))
		err(EXIT_USAGE, "%s", text_escape(path).text);
	if (size > MAX_SIZE)
		errx(EXIT_USAGE, "%s is larger than 1 MiB", text_escape(path).text);
	if (strlen(text) != size)
		errx(EXIT_USAGE, "%s has NUL bytes; save it as UTF-8", text_escape(path).text);
	fclose(stream);
	return text;
}

/* A line ends with LF, CRLF or CR. */
static char *take_line(char **text)
{
	char *line = *text, *end = line + strcspn(line, "\r\n");

	*text = end + (!strncmp(end, "\r\n", 2) ? 2 : !!*end);
	*end = '\0';
	return line;
}

/* The spellings of the command line will do too. */
static bool is_from(const char *word)
{
	return !strcasecmp(word, "from") || !strcasecmp(word, "--from");
}

static struct phrase read_line(struct json_object *ways, char *line)
{
	const char *words[5] = {};
	size_t count = 0;
	char *rest;

	line[strcspn(line, "#")] = '\0';
	/* Text that is pasted from a web page has these. */
	for (rest = line; (rest = strstr(rest, NO_BREAK_SPACE));)
		memset(rest, ' ', strlen(NO_BREAK_SPACE));
	while (count < ARRAY_SIZE(words) &&
	       (words[count] = strtok_r(count ? NULL : line, count == 2 ? BLANKS "=" : BLANKS, &rest)))
		count++;
	if (!count)
		return (struct phrase){};
	if (count == 2 ? is_from(words[1]) : count != 4 || !is_from(words[2]))
		return text_format("expected 'SERVER ALTERNATE' or 'SERVER ALTERNATE from LOCAL'");
	return ways_declare(ways, (struct way_words){ words[0], words[1], words[3] });
}

struct json_object *ways_read_file(const char *path)
{
	struct json_object *ways = doc_new_list();
	char *whole = read_whole(path), *text = whole;
	unsigned int complaints = 0;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; *text && complaints < MAX_COMPLAINTS; number++) {
		struct phrase complaint = read_line(ways, take_line(&text));

		if (!*complaint.text)
			continue;
		warnx("%s, line %u: %s", text_escape(path).text, number, complaint.text);
		complaints++;
	}
	if (complaints)
		errx(EXIT_USAGE, "nothing was changed");
	free(whole);
	return ways;
}
