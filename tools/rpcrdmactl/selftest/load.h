/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads that keep I/O in flight, each in a part of the file of its own.
 */
#ifndef RPCRDMACTL_SELFTEST_LOAD_H
#define RPCRDMACTL_SELFTEST_LOAD_H

#include <pthread.h>

#include "file.h"

#define LOAD_THREADS 8

enum load_kind { LOAD_VERIFIES, LOAD_WRITES, LOAD_READS };

struct load {
	const struct test_file *file;
	enum load_kind kind;
	struct load_thread {
		struct load *load;
		pthread_t id;
		u64 rounds;
	} threads[LOAD_THREADS];

	pthread_mutex_t lock;	/* guards the rest, and the rounds */
	bool stops;
	struct phrase failure;
	int64_t longest_us;
	u64 bytes;
};

void load_start(struct load *load, const struct test_file *file, enum load_kind kind);
/* Returns once each thread has begun and ended a round, or false if one has failed. */
bool load_await_round(struct load *load);
/* Returns the first failure, if any. */
struct phrase load_stop(struct load *load);

#endif
