// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "file.h"
#include "host/records.h"

#define UNTOUCHED 0xa5

struct phrase test_file_create(struct test_file *file, const char *directory)
{
	char *path = records_path(directory, ".rpcrdmactl-selftest-XXXXXX");
	struct phrase failure = {};

	file->buffered = mkostemp(path, O_CLOEXEC);
	file->direct = file->buffered < 0 ? -1 : open(path, O_RDWR | O_DIRECT | O_NOFOLLOW | O_CLOEXEC);
	if (file->direct < 0)
		failure = text_format("cannot create a file in the directory: %m");
	if (file->buffered >= 0 && unlink(path) && !*failure.text)
		failure = text_format("cannot remove %s: %m", text_escape(path).text);
	free(path);
	return failure;
}

struct phrase test_file_transfer(int descriptor, void *memory, struct io io, bool writes)
{
	ssize_t done = writes ? pwrite(descriptor, memory, io.size, io.position) :
				pread(descriptor, memory, io.size, io.position);
	const char *what = writes ? "write" : "read";

	if (done < 0)
		return text_format("a %s of %zu bytes failed: %m", what, io.size);
	if ((size_t)done != io.size)
		return text_format("a %s of %zu bytes moved only %zd", what, io.size, done);
	return (struct phrase){};
}

/* No two writes carry the same data, so one that is lost or late shows too. */
static void fill(u8 *bytes, size_t size)
{
	static atomic_uint writes;
	int64_t seed = clock_us() + ((int64_t)writes++ << 40);
	unsigned short state[3] = { seed, seed >> 16, seed >> 32 };

	for (size_t at = 0; at < size; at += sizeof(u32)) {
		u32 word = jrand48(state);

		memcpy(bytes + at, &word, min(sizeof(word), size - at));
	}
}

static struct phrase write_through(const struct test_file *file, u8 *bytes, struct io io)
{
	struct phrase failure = test_file_transfer(io.is_buffered ? file->buffered : file->direct,
						   bytes, io, true);

	if (!*failure.text && io.is_buffered && fsync(file->buffered))
		return text_format("a write of %zu bytes failed: %m", io.size);
	return failure;
}

static struct phrase read_afresh(const struct test_file *file, u8 *bytes, struct io io)
{
	if (io.is_buffered)
		posix_fadvise(file->buffered, 0, 0, POSIX_FADV_DONTNEED);
	return test_file_transfer(io.is_buffered ? file->buffered : file->direct, bytes, io, false);
}

/* A second read tells on which way the data was spoilt. */
static struct phrase describe_mismatch(const struct test_file *file, const u8 *written, u8 *read,
				       struct io io)
{
	size_t wrong = 0, first = 0;
	struct phrase again;

	for (size_t at = io.size; at--;) {
		if (written[at] != read[at]) {
			wrong++;
			first = at;
		}
	}
	again = test_file_transfer(file->direct, read, io, false);
	return text_format("data is corrupted: %zu of %zu bytes came back wrong, from byte %zu on. %s",
			   wrong, io.size, first, *again.text ? "A second read failed" :
			   memcmp(written, read, io.size) ?
			   "A second read was wrong too, so suspect the write or the server" :
			   "A second read was right, so the first was spoilt on its way here");
}

static bool is_untouched(const u8 *bytes, size_t size)
{
	return !size || (*bytes == UNTOUCHED && !memcmp(bytes, bytes + 1, size - 1));
}

struct phrase test_file_verify(const struct test_file *file, struct io io)
{
	size_t page = sysconf(_SC_PAGESIZE), room = (io.size / page + 3) * page;
	u8 *out = checked(aligned_alloc(page, room)), *in = checked(aligned_alloc(page, room));
	u8 *written = out + io.misalignment, *read = in + io.misalignment;
	struct phrase failure;

	fill(written, io.size);
	memset(in, UNTOUCHED, room);
	failure = write_through(file, written, io);
	if (!*failure.text)
		failure = read_afresh(file, read, io);
	if (!*failure.text && memcmp(written, read, io.size))
		failure = describe_mismatch(file, written, read, io);
	if (!*failure.text && !(is_untouched(in, io.misalignment) &&
				is_untouched(read + io.size, room - io.misalignment - io.size)))
		failure = text_format("data is corrupted: a read of %zu bytes changed memory beside its buffer",
				      io.size);
	free(out);
	free(in);
	return failure;
}
