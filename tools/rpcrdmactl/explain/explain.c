// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl explain: gets the inputs to the scanner, as text.
 */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/program.h"
#include "diagnosis.h"
#include "explain.h"
#include "scanner.h"
#include "trace_dat.h"

/* Enough for a compressed trace.dat. */
#define MOST_LAYERS	2
#define ITS_INPUT	"/proc/self/fd/0"

static const struct format {
	const char *magic;
	const char *name;
	const char *reader[6];
} formats[] = {
	/* Plug-ins would change how events are printed. */
	{ TRACE_DAT_MAGIC, "a trace.dat", { "trace-cmd", "report", "-N", "-i", ITS_INPUT } },
	{ "\x1f\x8b", "a gzip file", { "gzip", "-dc" } },
	{ "\xfd\x37zXZ", "an xz file", { "xz", "-dc" } },
	{ "\x28\xb5\x2f\xfd", "a zstd file", { "zstd", "-dc" } },
	{ "BZh", "a bzip2 file", { "bzip2", "-dc" } },
	{ "\x04\x22\x4d\x18", "an lz4 file", { "lz4", "-dc" } },
	{ "PK\x03\x04", "a zip file", { "unzip", "-p", ITS_INPUT } },
	{ "LPKSHHRH", "a journal file", { "journalctl", "-o", "short-iso-precise", "--file", "-" } },
};

struct input {
	FILE *stream;
	const char *name;
	size_t length;
	char block[65536];
};

static bool read_block(struct input *input)
{
	input->length = fread(input->block, 1, sizeof(input->block), input->stream);
	if (ferror(input->stream))
		fail_errno(EXIT_USAGE, "%s", input->name);
	return input->length;
}

static const struct format *find_format(const struct input *input)
{
	for (const struct format *format = formats; format < formats + ARRAY_SIZE(formats); format++)
		if (input->length >= strlen(format->magic) &&
		    !memcmp(input->block, format->magic, strlen(format->magic)))
			return format;
	return NULL;
}

static void scan_text(struct scanner *scanner, struct input *input)
{
	scanner_begin(scanner, input->block, input->length);
	do
		scanner_feed(scanner, input->block, input->length);
	while (read_block(input));
	scanner_finish(scanner);
}

/* A reader needs the first block too, and some must be able to seek. */
static FILE *seekable(struct input *input)
{
	FILE *copy;

	if (ftello(input->stream) == (off_t)input->length)
		return input->stream;
	copy = tmpfile();
	while (copy && fwrite(input->block, input->length, 1, copy) && read_block(input))
		;
	if (!copy || fflush(copy) || ferror(copy))
		fail_errno(EXIT_USAGE, "cannot make a temporary copy of %s", input->name);
	return copy;
}

/* For an input whose first block has been read. */
static void scan_input(struct scanner *scanner, struct input *input, int layers)
{
	const struct format *format = find_format(input);
	FILE *given = input->stream, *file;
	struct program reader;
	bool is_trace, has_output;

	if (!format) {
		scan_text(scanner, input);
		return;
	}
	if (layers == MOST_LAYERS)
		fail(EXIT_USAGE, "%s is packed too many times over; unpack it first", input->name);
	file = seekable(input);
	is_trace = text_is(format->magic, TRACE_DAT_MAGIC);
	if (is_trace && trace_dat_is_cut_short(file))
		fail(EXIT_USAGE,
		     "%s: this trace.dat is cut short. Copy it again, or record it again where there is room",
		     input->name);
	lseek(fileno(file), 0, SEEK_SET);
	if (!program_start(&reader, format->reader, file))
		fail_errno(EXIT_USAGE, "reading %s needs %s", format->name, *format->reader);
	input->stream = reader.output;
	has_output = read_block(input);
	scan_input(scanner, input, layers + 1);
	/* trace-cmd succeeds without a word on a header that it cannot read. */
	if (!program_finish(&reader) || (is_trace && !has_output))
		fail(EXIT_USAGE, "%s: %s cannot read it; it may be damaged or cut short", input->name,
		     *format->reader);
	if (file != given)
		fclose(file);
}

static void scan_file(struct scanner *scanner, const char *path)
{
	bool is_named = !text_is(path, "-");
	struct phrase name = text_escape(is_named ? path : "standard input");
	FILE *file = is_named ? fopen(path, "re") : stdin;
	static struct input input;

	if (!file)
		fail_errno(EXIT_USAGE, "%s", name.text);
	input.name = name.text;
	input.stream = file;
	if (isatty(fileno(file)))
		warnx("paste the log, then press Ctrl-D");
	/* As when dmesg was not allowed to read the log. */
	if (!read_block(&input))
		warnx("%s is empty", name.text);
	scan_input(scanner, &input, 0);
	if (is_named)
		fclose(file);
}

int explain_run(const struct options *options)
{
	static struct scanner scanner;
	static struct timeline timeline;
	struct json_object *diagnosis;
	bool healthy;

	if (!options->operand)
		scan_file(&scanner, "-");
	for (char *const *path = options->operands; *path; path++)
		scan_file(&scanner, *path);
	timeline_build(&timeline, &scanner.order, &scanner.context.devices);
	order_free(&scanner.order);
	devices_free(&scanner.context.devices);

	diagnosis = diagnosis_of(&timeline);
	timeline_free(&timeline);
	healthy = doc_number(diagnosis, "healthy");
	doc_finish(diagnosis, options->json, diagnosis_print);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}
