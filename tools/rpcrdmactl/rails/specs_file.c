// SPDX-License-Identifier: GPL-2.0
/*
 * The rails file: lines of "SERVER ALTERNATE [from LOCAL] [tcp [port PORT]] [backup]
 * [unsafe-resend]", and comments from a #.
 */
#include <err.h>
#include <stdlib.h>

#include "specs_file.h"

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
		fail_errno(EXIT_USAGE, "%s", text_escape(path).text);
	if (size > MAX_SIZE)
		fail(EXIT_USAGE, "%s is larger than 1 MiB", text_escape(path).text);
	if (strlen(text) != size)
		fail(EXIT_USAGE, "%s has NUL bytes; save it as UTF-8", text_escape(path).text);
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
static bool is_keyword(const char *word, const char *keyword)
{
	return !strcasecmp(strncmp(word, "--", 2) ? word : word + 2, keyword);
}

/* The later keywords can be names: a host may well be called "backup". */
static const char *take_host(char **rest, const char *separators)
{
	const char *word = strtok_r(NULL, separators, rest);

	return word && !is_keyword(word, "from") && !is_keyword(word, "unsafe-resend") &&
	       strncmp(word, "--", 2) ? word : NULL;
}

static bool take_port(char **rest, unsigned int *port)
{
	const char *word = strtok_r(NULL, BLANKS "=", rest);
	unsigned long number = word ? strtoul(word, NULL, 10) : 0;

	if (*port || !number || number > UINT16_MAX || word[strspn(word, "0123456789")])
		return false;
	*port = number;
	return true;
}

static bool take_option(const char *word, char **rest, struct spec_words *words)
{
	if (is_keyword(word, "port"))
		return take_port(rest, &words->port);
	if (is_keyword(word, "from") && !words->from) {
		words->from = take_host(rest, BLANKS "=");
		return words->from;
	}
	if (is_keyword(word, "unsafe-resend"))
		words->unsafe_resend = true;
	else if (is_keyword(word, "backup"))
		words->backup = true;
	else if (is_keyword(word, "tcp"))
		words->tcp = true;
	else
		return false;
	return true;
}

/* Returns false if what follows the server is malformed. */
static bool take_words(char **rest, struct spec_words *words)
{
	const char *word;

	words->address = take_host(rest, BLANKS);
	while ((word = strtok_r(NULL, BLANKS "=", rest)))
		if (!take_option(word, rest, words))
			return false;
	return words->address;
}

static struct phrase declare(struct json_object *specs, struct spec_words words)
{
	struct json_object *named = doc_new_list();
	struct phrase complaint = specs_resolve(named, words);

	if (!*complaint.text)
		complaint = specs_check_needed(named);
	if (!*complaint.text)
		complaint = specs_merge(specs, named);
	json_object_put(named);
	return complaint;
}

static struct phrase read_line(struct json_object *specs, char *line)
{
	struct spec_words words = {};
	char *rest;

	line[strcspn(line, "#")] = '\0';
	/* Text that is pasted from a web page has these. */
	for (rest = line; (rest = strstr(rest, NO_BREAK_SPACE));)
		memset(rest, ' ', strlen(NO_BREAK_SPACE));
	words.server = strtok_r(line, BLANKS, &rest);
	if (!words.server)
		return (struct phrase){};
	if (!take_words(&rest, &words))
		return text_format("expected 'SERVER ALTERNATE', and then perhaps 'from LOCAL', 'tcp', 'port 1 to 65535', 'backup' and 'unsafe-resend'");
	return declare(specs, words);
}

struct json_object *specs_read_file(const char *path)
{
	struct json_object *specs = doc_new_list();
	char *whole = read_whole(path), *text = whole;
	unsigned int complaints = 0;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; *text && complaints < MAX_COMPLAINTS; number++) {
		struct phrase complaint = read_line(specs, take_line(&text));

		if (!*complaint.text)
			continue;
		warnx("%s, line %u: %s", text_escape(path).text, number, complaint.text);
		complaints++;
	}
	if (complaints)
		fail(EXIT_USAGE, "nothing was changed");
	free(whole);
	return specs;
}
