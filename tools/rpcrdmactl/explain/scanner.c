// SPDX-License-Identifier: GPL-2.0
#include "scanner.h"

#define MESSAGE_MAX	768
#define MARKER_MAX	32
#define PREFIX_MAX	sizeof(((struct stamp *)NULL)->prefix)
#define ESC		0x1b

/* A space stands for a line break too. */
static const struct marker {
	const char *text;
	enum side side;
	void (*read)(const struct message *message, struct event *event);
} markers[] = {
	{ "xprtrdma_", SIDE_CLIENT, read_transport_event },
	{ "svcrdma_", SIDE_SERVER, read_transport_event },
	{ "svc_xprt_accept: ", SIDE_SERVER, read_accept_event },
	{ "cm_event_handler: ", SIDE_UNKNOWN, read_cm_event },
	{ "xprtrdma: ", SIDE_CLIENT, read_log_line },
	{ "svcrdma: ", SIDE_SERVER, read_log_line },
	{ "rpcrdma: ", SIDE_CLIENT, read_old_line },
	{ "rpcrdma_", SIDE_CLIENT, read_old_line },
	{ "nfs: ", SIDE_CLIENT, read_nfs_line },
	{ "WC ", SIDE_UNKNOWN, read_cqe_status },
	{ "dump error cqe", SIDE_UNKNOWN, read_cqe_heading },
	{ "Error cqe on ", SIDE_UNKNOWN, read_ethernet_heading },
	{ "00000030: ", SIDE_UNKNOWN, read_cqe_row },
};

static bool is_gap(char byte)
{
	return byte == ' ' || byte == '\n';
}

static bool begins_with(const char *at, const char *text)
{
	while (*text && (*at == *text || (*at == '\n' && *text == ' '))) {
		at++;
		text++;
	}
	return !*text;
}

/* Moves *@at to the next marker, or to @end. The window is terminated. */
static const struct marker *find_marker(const char **at, const char *end)
{
	/* The first two bytes rule out nearly every position. */
	static bool starts_marker[128][128];

	if (!starts_marker['x']['p'])
		for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
			starts_marker[(u8)markers[i].text[0]][(u8)markers[i].text[1]] = true;
	for (const char *byte = *at; byte < end; byte++) {
		if (!starts_marker[(u8)byte[0]][(u8)byte[1]])
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
			if (begins_with(byte, markers[i].text)) {
				*at = byte;
				return &markers[i];
			}
	}
	*at = max(*at, end);
	return NULL;
}

/* A line that ends as a prefix does was wrapped, and belongs to the next. */
static const char *start_of_line(const char *window, const char *at)
{
	const char *limit = at - min((size_t)(at - window), PREFIX_MAX);

	while (at > limit && !(at[-1] == '\n' && at - 1 > limit && !strchr(":]", at[-2])))
		at--;
	return at;
}

static void read_message(struct scanner *scanner, const struct marker *marker, const char *at,
			 const char *end)
{
	const char *body = at + strlen(marker->text), *line;
	char text[MESSAGE_MAX + 1], *copy = text;
	struct message message = { text, marker->side, &scanner->dump };
	struct event event = { .side = marker->side };
	struct stamp stamp;

	for (; body < end; body++)
		*copy++ = *body == '\n' ? ' ' : *body;
	*copy = '\0';
	marker->read(&message, &event);
	if (!event.kind)
		return;
	line = start_of_line(scanner->window, at);
	stamp_set(&stamp, line, at - line);
	timeline_add(scanner->timeline, &event, &stamp);
}

/* Reads the messages that start before @limit. Each ends where the next begins. */
static void scan(struct scanner *scanner, size_t limit)
{
	const char *at = scanner->window + scanner->done, *end = scanner->window + scanner->length;
	const struct marker *marker;

	scanner->window[scanner->length] = '\0';
	while ((marker = find_marker(&at, scanner->window + limit))) {
		const char *next = at + strlen(marker->text);

		find_marker(&next, next + min(end - next, MESSAGE_MAX));
		read_message(scanner, marker, at, next);
		at = next;
	}
	scanner->done = at - scanner->window;
}

static void slide(struct scanner *scanner)
{
	size_t dropped;

	scan(scanner, scanner->length - MESSAGE_MAX - 2 * MARKER_MAX);
	dropped = scanner->done - PREFIX_MAX;
	scanner->length -= dropped;
	scanner->done -= dropped;
	memmove(scanner->window, scanner->window + dropped, scanner->length);
}

/* Returns true for a byte of a terminal's colour sequence. */
static bool in_escape(struct scanner *scanner, u8 byte)
{
	enum scanner_escape before = scanner->escape;

	if (byte == ESC)
		scanner->escape = ESCAPE_BEGUN;
	else if (before == ESCAPE_BEGUN && byte == '[')
		scanner->escape = ESCAPE_SEQUENCE;
	else if (before != ESCAPE_SEQUENCE || byte < '0' || byte > '?')
		scanner->escape = ESCAPE_NONE;
	return scanner->escape || (before == ESCAPE_SEQUENCE && byte > '?');
}

/* The window gets only printable ASCII, and one byte for each gap between words. */
void scanner_feed(struct scanner *scanner, const char *bytes, size_t length)
{
	for (const char *end = bytes + length; bytes < end; bytes++) {
		char *tail = scanner->window + scanner->length;
		bool after_gap = !scanner->length || is_gap(tail[-1]);
		u8 byte = *bytes;

		if (!byte || ((byte == ESC || scanner->escape) && in_escape(scanner, byte)))
			continue;
		if (byte == '\n' || byte == '\r') {
			byte = '\n';
			if (after_gap && scanner->length)
				tail[-1] = '\n';
		} else if (byte < ' ' || byte > '~' || byte == '\\') {
			byte = ' ';
		}
		/* Mail quotes with > or |. */
		if (after_gap && (is_gap(byte) || byte == '>' || byte == '|'))
			continue;
		*tail = byte;
		if (++scanner->length == sizeof(scanner->window) - 1)
			slide(scanner);
	}
}

void scanner_finish(struct scanner *scanner)
{
	scan(scanner, scanner->length);
}
