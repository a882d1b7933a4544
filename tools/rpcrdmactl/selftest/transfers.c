// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "load.h"
#include "transfers.h"

/* RPC and NFS headers take up to this much of an inline message. */
#define HEADERS		400U
#define THRESHOLD_STEP	13U
#define MEASURE_MS	2000
#define LATENCY_SAMPLES	20000
#define LATENCY_SIZE	(4 * KIB)

static const size_t awkward_sizes[] = {
	1, 2, 3, 511, 512, 513, 1021, 4095, 4096, 4097, 8191, 32771, 65535, 65537, 262143,
	MIB - 1, MIB, MIB + 1, LARGEST_IO,
};

static bool verify(struct run *run, struct io io, unsigned int *count)
{
	struct phrase failure = test_file_verify(&run->file, io);

	run_progress(run, "%zu bytes", io.size);
	++*count;
	return !*failure.text || run_fail(run, failure);
}

/* Where a message turns from inline to a chunk. RFC 8166's threshold stands in for an unknown one. */
static bool verify_threshold(struct run *run, const char *key, unsigned int *count)
{
	struct json_object *links = run_records(run, "status"), *link;
	int64_t threshold = KIB;

	doc_for_each(link, links)
		threshold = max(threshold, doc_number(link, key));
	json_object_put(links);
	for (int64_t size = threshold - HEADERS; size < threshold + THRESHOLD_STEP; size += THRESHOLD_STEP) {
		struct io io = { .size = size };

		if (!verify(run, io, count))
			return false;
	}
	return true;
}

bool transfers_check_sizes(struct run *run)
{
	unsigned int count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(awkward_sizes); i++) {
		const struct io ios[] = {
			{ .size = awkward_sizes[i] },
			{ .size = awkward_sizes[i], .position = 4093, .misalignment = 1 },
			{ .size = awkward_sizes[i], .position = 1, .misalignment = 4095 },
			{ .size = awkward_sizes[i], .position = 2047, .is_buffered = true },
		};

		for (size_t j = 0; j < ARRAY_SIZE(ios); j++)
			if (!verify(run, ios[j], &count))
				return false;
	}
	return verify_threshold(run, "inline_send", &count) &&
	       verify_threshold(run, "inline_receive", &count) &&
	       run_pass(run, text_format("%u writes of 1 byte to 4 MiB were read back whole", count));
}

static bool measure_bandwidth(struct run *run, enum load_kind kind, const char *key)
{
	int64_t began = clock_us(), end = deadline_in(MEASURE_MS);
	struct phrase failure;
	struct load load;

	load_start(&load, &run->file, kind);
	while (load_await_round(&load) && deadline_left_ms(end))
		run_progress(run, "%s", kind == LOAD_WRITES ? "writing" : "reading");
	failure = load_stop(&load);
	if (*failure.text)
		return run_fail(run, failure);
	doc_set_thousandths(run_step(run), key, load.bytes * 1000 / (clock_us() - began));
	return true;
}

static int compare_times(const void *one, const void *other)
{
	return (*(const int64_t *)one > *(const int64_t *)other) -
	       (*(const int64_t *)one < *(const int64_t *)other);
}

static bool measure_latency(struct run *run)
{
	static u8 memory[LATENCY_SIZE] __attribute_list(aligned(LATENCY_SIZE));
	static int64_t times[LATENCY_SAMPLES];
	int64_t end = deadline_in(MEASURE_MS);
	size_t count = 0;

	do {
		int64_t began = clock_us();
		struct phrase failure = test_file_transfer(run->file.direct, memory,
							   (struct io){ .size = LATENCY_SIZE }, false);

		times[count++] = clock_us() - began;
		if (*failure.text)
			return run_fail(run, failure);
		run_progress(run, "latency");
	} while (count < LATENCY_SAMPLES && deadline_left_ms(end));
	qsort(times, count, sizeof(*times), compare_times);
	doc_set_number(run_step(run), "median_us", times[count / 2]);
	doc_set_number(run_step(run), "p99_us", times[count * 99 / 100]);
	return true;
}

bool transfers_measure_speed(struct run *run)
{
	struct json_object *step = run_step(run);

	return measure_bandwidth(run, LOAD_WRITES, "write_mb_s") &&
	       measure_bandwidth(run, LOAD_READS, "read_mb_s") && measure_latency(run) &&
	       run_pass(run, text_format("a 4 KiB read takes %s us (99%% within %s us); %d threads read %.0f MB/s and write %.0f MB/s",
					 doc_text(step, "median_us"), doc_text(step, "p99_us"),
					 LOAD_THREADS, doc_real(step, "read_mb_s"),
					 doc_real(step, "write_mb_s")));
}
