// SPDX-License-Identifier: GPL-2.0
/* The input is text for rpcrdmactl explain. Its last bytes also choose how it is cut up. */
#include <explain/diagnosis.h>
#include <explain/scanner.h>

#include "fuzz.h"

#define WINDOW		sizeof(((struct scanner *)NULL)->window)
/* More than the scanner looks back from a message, and more than it looks ahead. */
#define MARGIN		4096U

/* Lines that mean nothing, to move the input along the scanner's window. */
static void feed_filler(struct scanner *scanner, size_t length)
{
	static char filler[WINDOW];

	if (!*filler)
		for (size_t i = 0; i < WINDOW; i++)
			filler[i] = i % 64 == 63 ? '\n' : '-';
	scanner_feed(scanner, filler + WINDOW - length, length);
}

/* Returns the answer as JSON and then in words. */
static char *print(const struct timeline *timeline)
{
	FILE *real = stdout;
	size_t length;
	char *text;

	stdout = open_memstream(&text, &length);
	doc_finish(diagnosis_of(timeline), true, diagnosis_print);
	doc_finish(diagnosis_of(timeline), false, diagnosis_print);
	fclose(stdout);
	stdout = real;
	for (size_t i = 0; i < length; i++)
		assert(text[i] == '\n' || (text[i] >= ' ' && text[i] <= '~'));
	return text;
}

static char *explain(const u8 *data, size_t size, size_t filler, size_t piece)
{
	static struct scanner scanner;
	static struct timeline timeline;
	char *text;

	memset(&scanner, 0, sizeof(scanner));
	memset(&timeline, 0, sizeof(timeline));
	scanner_begin(&scanner, (const char *)data, size);
	feed_filler(&scanner, filler);
	for (size_t at = 0; at < size; at += piece)
		scanner_feed(&scanner, (const char *)data + at, min(piece, size - at));
	scanner_finish(&scanner);
	timeline_build(&timeline, &scanner.order, &scanner.context.devices);
	order_free(&scanner.order);
	devices_free(&scanner.context.devices);
	text = print(&timeline);
	timeline_free(&timeline);
	return text;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct choices choices = { data, size };
	size_t piece = 1 + choose(&choices, 1), filler = MARGIN;
	struct json_object *parsed;
	char *whole, *cut;

	/* Filling the window is slow, so only some inputs are laid across its end. */
	if (size && size < WINDOW - MARGIN && !(size % 32))
		filler = WINDOW - 1 - choose(&choices, 2) % size;
	whole = explain(data, size, MARGIN, size);
	cut = explain(data, size, filler, piece);
	assert(!strcmp(whole, cut));

	*strchr(whole, '\n') = '\0';
	parsed = json_tokener_parse(whole);
	assert(doc_get(parsed, "healthy"));
	json_object_put(parsed);
	free(whole);
	free(cut);
	return 0;
}
