// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl explain: gets the input to the scanner.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "diagnosis.h"
#include "explain.h"
#include "scanner.h"

#define TRACE_DAT_MAGIC "\x17\x08\x44tracing"

/* Searching these as text would wrongly find nothing. */
static const struct {
	const char *magic;
	const char *reader;
} packed_formats[] = {
	{ "\x1f\x8b", "zcat" },
	{ "\xfd\x37zXZ", "xzcat" },
	{ "\x28\xb5\x2f\xfd", "zstdcat" },
	{ "BZh", "bzcat" },
	{ "\x04\x22\x4d\x18", "lz4cat" },
	{ "PK\x03\x04", "unzip -p" },
	{ "LPKSHHRH", "journalctl -k --file" },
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
		err(EXIT_USAGE, "%s", input->name);
	return input->length;
}

static bool has_magic(const struct input *input, const char *magic)
{
	return input->length >= strlen(magic) && !memcmp(input->block, magic, strlen(magic));
}

static void scan_text(struct scanner *scanner, struct input *input)
{
	do
		scanner_feed(scanner, input->block, input->length);
	while (read_block(input));
	scanner_finish(scanner);
}

/* trace-cmd must be able to seek. */
static FILE *seekable(struct input *input)
{
	FILE *copy;

	if (ftello(input->stream) == (off_t)input->length)
		return input->stream;
	copy = tmpfile();
	while (copy && fwrite(input->block, input->length, 1, copy) && read_block(input))
		;
	if (!copy || fflush(copy) || ferror(copy))
		err(EXIT_USAGE, "cannot make a temporary copy of %s", input->name);
	return copy;
}

/* Plug-ins would change how events are printed. */
static FILE *start_report(FILE *trace, pid_t *child)
{
	static char *const argv[] = { "trace-cmd", "report", "-N", "-i", "/proc/self/fd/0", NULL };
	posix_spawn_file_actions_t plumbing;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_USAGE, "pipe");
	posix_spawn_file_actions_init(&plumbing);
	posix_spawn_file_actions_adddup2(&plumbing, fileno(trace), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&plumbing, ends[1], STDOUT_FILENO);
	/* Its complaints quote the file, unescaped. */
	posix_spawn_file_actions_addopen(&plumbing, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	errno = posix_spawnp(child, argv[0], &plumbing, NULL, argv, environ);
	if (errno)
		err(EXIT_USAGE, "reading a trace.dat needs trace-cmd");
	posix_spawn_file_actions_destroy(&plumbing);
	close(ends[1]);
	return checked(fdopen(ends[0], "r"));
}

static void scan_trace_dat(struct scanner *scanner, struct input *input)
{
	pid_t child;
	int status;

	input->stream = start_report(seekable(input), &child);
	input->length = 0;
	scan_text(scanner, input);
	if (waitpid(child, &status, 0) < 0 || status)
		errx(EXIT_USAGE, "%s: trace-cmd cannot read it; 'trace-cmd report' will say why",
		     input->name);
}

int explain_run(const struct options *options)
{
	bool from_file = options->operand && !text_is(options->operand, "-");
	struct phrase name = text_escape(from_file ? options->operand : "standard input");
	static struct scanner scanner;
	static struct timeline timeline;
	static struct input input;
	struct json_object *diagnosis;
	bool healthy;

	scanner.timeline = &timeline;
	input.name = name.text;
	input.stream = from_file ? fopen(options->operand, "re") : stdin;
	if (!input.stream)
		err(EXIT_USAGE, "%s", name.text);
	if (isatty(fileno(input.stream)))
		warnx("paste the log, then press Ctrl-D");
	/* As when dmesg was not allowed to read the log. */
	if (!read_block(&input))
		warnx("%s is empty", name.text);
	for (size_t i = 0; i < ARRAY_SIZE(packed_formats); i++)
		if (has_magic(&input, packed_formats[i].magic))
			errx(EXIT_USAGE, "%s is not text; use '%s FILE | rpcrdmactl explain'",
			     name.text, packed_formats[i].reader);
	if (has_magic(&input, TRACE_DAT_MAGIC))
		scan_trace_dat(&scanner, &input);
	else
		scan_text(&scanner, &input);

	diagnosis = diagnosis_of(&timeline);
	healthy = doc_number(diagnosis, "healthy");
	doc_finish(diagnosis, options->json, diagnosis_print);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}
