/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The self-test's own file, and I/O to it that checks every byte.
 */
#ifndef RPCRDMACTL_SELFTEST_FILE_H
#define RPCRDMACTL_SELFTEST_FILE_H

#include <sys/types.h>

#include "base/text.h"

#define KIB		1024U
#define MIB		(1024U * KIB)
#define LARGEST_IO	(4 * MIB + 3)

struct test_file {
	int direct, buffered;
};

struct io {
	off_t position;
	size_t size;
	size_t misalignment;	/* of the memory, within a page */
	bool is_buffered;
};

/* All return an empty phrase, or what went wrong. */

/* The file has no name from then on, so it goes however the test ends. */
struct phrase test_file_create(struct test_file *file, const char *directory);
/* Writes new data, and reads it back from the server. */
struct phrase test_file_verify(const struct test_file *file, struct io io);
/* Only moves the bytes, for timing. */
struct phrase test_file_transfer(int descriptor, void *memory, struct io io, bool writes);

#endif
