// SPDX-License-Identifier: GPL-2.0
#include "fields.h"
#include "scanner.h"

#define MESSAGE_MAX	768
#define MARKER_MAX	32
/* A line's time is within so many bytes of its start. */
#define TIME_REACH	64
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
	{ "nfsd: ", SIDE_SERVER, read_nfsd_line },
	{ "could not insert ", SIDE_UNKNOWN, read_modprobe_line },
	{ "Failed to insert ", SIDE_UNKNOWN, read_modprobe_line },
	{ "Failed to find module ", SIDE_UNKNOWN, read_modprobe_line },
	{ "FATAL: Module ", SIDE_UNKNOWN, read_modprobe_line },
	{ "mlx5_core ", SIDE_UNKNOWN, read_device_line },
	{ " 0000:", SIDE_UNKNOWN, read_device_line },
	{ "Request device [", SIDE_UNKNOWN, read_iommu_line },
	{ "IO_PAGE_FAULT ", SIDE_UNKNOWN, read_iommu_line },
	{ "general protection fault", SIDE_UNKNOWN, read_report_heading },
	{ "Unable to handle kernel", SIDE_UNKNOWN, read_report_heading },
	{ "BUG: ", SIDE_UNKNOWN, read_report_heading },
	{ "BUG at ", SIDE_UNKNOWN, read_report_heading },
	{ "Oops: ", SIDE_UNKNOWN, read_report_heading },
	{ "WARNING: CPU", SIDE_UNKNOWN, read_report_heading },
	{ "INFO: task ", SIDE_UNKNOWN, read_report_heading },
	{ "---[ end trace", SIDE_UNKNOWN, read_report_heading },
	{ "</TASK>", SIDE_UNKNOWN, read_report_heading },
	/* A build id can follow the name. */
	{ "[rpcrdma", SIDE_UNKNOWN, read_frame },
	{ "[xprtrdma", SIDE_CLIENT, read_frame },
	{ "[svcrdma", SIDE_SERVER, read_frame },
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
	/* The first two bytes rule out nearly every position. There is a bit for each marker. */
	static u64 candidates[128][128];

	_Static_assert(ARRAY_SIZE(markers) <= 64, "too many markers");
	if (!candidates['x']['p']) {
		for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
			candidates[(u8)markers[i].text[0]][(u8)markers[i].text[1]] |= 1ULL << i;
		memcpy(candidates['\n'], candidates[' '], sizeof(*candidates));
	}
	for (const char *byte = *at; byte < end; byte++) {
		for (u64 left = candidates[(u8)byte[0]][(u8)byte[1]]; left; left &= left - 1) {
			if (begins_with(byte, markers[__builtin_ctzll(left)].text)) {
				*at = byte;
				return &markers[__builtin_ctzll(left)];
			}
		}
	}
	*at = max(*at, end);
	return NULL;
}

/* A line that ends as a prefix does was wrapped, and belongs to the next. */
static const char *start_of_line(const char *window, const char *at)
{
	const char *limit = at - min(at - window, STAMP_PREFIX_MAX);

	while (at > limit && !(at[-1] == '\n' && at - 1 > limit && !strchr(":]", at[-2])))
		at--;
	return at;
}

static void copy_as_one_line(char *to, const char *from, const char *end)
{
	*(char *)mempcpy(to, from, end - from) = '\0';
	while ((to = strchr(to, '\n')))
		*to = ' ';
}

static void read_message(struct scanner *scanner, const struct marker *marker, const char *at,
			 const char *end)
{
	const char *window = scanner->window, *line;
	char text[MESSAGE_MAX + 1], before[STAMP_PREFIX_MAX + 1];
	struct message message = { text, marker->text, before, marker->side, &scanner->context };
	enum fields_form form = fields_find_form(window, at);
	struct event event = { .side = marker->side };
	struct stamp stamp;

	copy_as_one_line(text, at + strlen(marker->text), end);
	copy_as_one_line(before, at - min(at - window, STAMP_PREFIX_MAX), at);
	if (form == FIELDS_JSON)
		*strchrnul(text, '"') = '\0';
	marker->read(&message, &event);
	if (!event.kind && !event.adapter)
		return;
	if (!form || !fields_set_stamp(&stamp, form, window, at, window + scanner->length)) {
		/* These markers come late in their lines, which may well have been wrapped. */
		line = event.adapter || event.kind >= EVENT_DEVICE ? at - strlen(before) :
								     start_of_line(window, at);
		stamp_set(&stamp, line, at - line);
	}
	if (event.adapter)
		devices_note_adapter(&scanner->context.devices, stamp.host,
				     devices_index(event.detail), event.adapter);
	if (event.kind)
		order_add(&scanner->order, &event, &stamp);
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

	scan(scanner, scanner->length - FIELDS_REACH - STAMP_PREFIX_MAX - 2 * MARKER_MAX);
	dropped = scanner->done - FIELDS_REACH;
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

static void rewind_window(struct scanner *scanner)
{
	scanner->escape = ESCAPE_NONE;
	scanner->length = 0;
	scanner->done = 0;
}

/* A central log's lines are a little out of order, and a boot sets the kernel's clock back. */
static bool is_newest_first(const char *line)
{
	unsigned int later = 0, earlier = 0;
	struct instant last = {};

	for (const char *end; *line; line = end + !!*end) {
		struct stamp stamp;

		end = strchrnul(line, '\n');
		if (!fields_find_time(&stamp, line, end))
			stamp_set(&stamp, line, min(end - line, TIME_REACH));
		later += stamp_ms_between(last, stamp.instant) > 0;
		earlier += stamp_ms_between(stamp.instant, last) > 0;
		if (stamp.instant.clock >= last.clock)
			last = stamp.instant;
	}
	return earlier > 3 * later;
}

void scanner_begin(struct scanner *scanner, const char *bytes, size_t length)
{
	rewind_window(scanner);
	scanner_feed(scanner, bytes, min(length, sizeof(scanner->window) - 2));
	scanner->window[scanner->length] = '\0';
	order_begin_file(&scanner->order, is_newest_first(scanner->window));
	rewind_window(scanner);
}

void scanner_finish(struct scanner *scanner)
{
	scan(scanner, scanner->length);
}
