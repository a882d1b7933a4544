// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "load.h"

#define POLL_US 10000

/* Inline, in one chunk, and as large as a chunk can be. */
static const size_t verified_sizes[LOAD_THREADS] = { 1, 1021, 4096, 8191, 32771, 65536, 131075, MIB };

/* Returns false if the thread is to end. */
static bool note_round(struct load_thread *thread, size_t bytes, int64_t began,
		       const struct phrase *failure)
{
	struct load *load = thread->load;
	int64_t took = clock_us() - began;
	bool goes_on;

	pthread_mutex_lock(&load->lock);
	thread->rounds++;
	load->bytes += bytes;
	load->longest_us = max(load->longest_us, took);
	if (!*load->failure.text)
		load->failure = *failure;
	goes_on = !load->stops && !*load->failure.text;
	pthread_mutex_unlock(&load->lock);
	return goes_on;
}

static void *keep_busy(void *context)
{
	struct load_thread *thread = context;
	struct load *load = thread->load;
	size_t index = thread - load->threads;
	struct io io = { .position = index * MIB,
			 .size = load->kind == LOAD_VERIFIES ? verified_sizes[index] : MIB };
	void *memory = memset(checked(aligned_alloc(sysconf(_SC_PAGESIZE), MIB)), index + 1, MIB);
	struct phrase failure;
	int64_t began;

	do {
		began = clock_us();
		if (load->kind == LOAD_VERIFIES)
			failure = test_file_verify(load->file, io);
		else
			failure = test_file_transfer(load->file->direct, memory, io,
						     load->kind == LOAD_WRITES);
	} while (note_round(thread, io.size, began, &failure));
	free(memory);
	return NULL;
}

void load_start(struct load *load, const struct test_file *file, enum load_kind kind)
{
	*load = (struct load){ .file = file, .kind = kind };
	pthread_mutex_init(&load->lock, NULL);
	for (int i = 0; i < LOAD_THREADS; i++) {
		load->threads[i].load = load;
		errno = pthread_create(&load->threads[i].id, NULL, keep_busy, &load->threads[i]);
		if (errno)
			fail_errno(EXIT_PROBLEM, "pthread_create");
	}
}

bool load_await_round(struct load *load)
{
	u64 wanted[LOAD_THREADS];
	bool has_failed;

	pthread_mutex_lock(&load->lock);
	for (int i = 0; i < LOAD_THREADS; i++)
		wanted[i] = load->threads[i].rounds + 2;
	for (int i = 0; i < LOAD_THREADS; i++) {
		while (load->threads[i].rounds < wanted[i] && !*load->failure.text) {
			pthread_mutex_unlock(&load->lock);
			usleep(POLL_US);
			pthread_mutex_lock(&load->lock);
		}
	}
	has_failed = *load->failure.text;
	pthread_mutex_unlock(&load->lock);
	return !has_failed;
}

struct phrase load_stop(struct load *load)
{
	pthread_mutex_lock(&load->lock);
	load->stops = true;
	pthread_mutex_unlock(&load->lock);
	for (int i = 0; i < LOAD_THREADS; i++)
		pthread_join(load->threads[i].id, NULL);
	pthread_mutex_destroy(&load->lock);
	return load->failure;
}
