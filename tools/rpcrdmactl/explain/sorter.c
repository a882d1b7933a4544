// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#include "sorter.h"

#define ARENA_SIZE	(1 << 20)
/* A packed entry is its members up to the event's texts, its instant, and then its texts. */
#define HEAD_SIZE	offsetof(struct log_entry, event.cause)
#define MOST_PACKED	sizeof(struct log_entry)
#define BUFFER_SIZE	(4 * MOST_PACKED)
#define TEXTS_OF(entry) {							\
	(entry)->event.cause, (entry)->event.peer, (entry)->event.procedure,	\
	(entry)->event.detail, (entry)->event.server, (entry)->stamp.time,	\
	(entry)->stamp.host							\
}

/* A part of the file that is in order. */
struct run {
	off_t start, end;
};

struct cursor {
	off_t next, end;	/* what is not yet in the buffer */
	size_t at, length;
	char buffer[BUFFER_SIZE];
};

struct sorter {
	FILE *file;
	struct run *runs;
	size_t run_count;
	char last[sizeof(struct place)];	/* in the file */
	size_t used, count;
	char *index[ARENA_SIZE / HEAD_SIZE];
	char arena[ARENA_SIZE];
};

static char *pack(char *to, const struct log_entry *entry)
{
	const char *texts[] = TEXTS_OF(entry);

	to = mempcpy(to, entry, HEAD_SIZE);
	to = mempcpy(to, &entry->stamp.instant, sizeof(entry->stamp.instant));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		to = stpcpy(to, texts[i]) + 1;
	return to;
}

/* Returns its size. */
static size_t unpack(struct log_entry *entry, const char *packed)
{
	size_t size = HEAD_SIZE + sizeof(entry->stamp.instant);
	char *texts[] = TEXTS_OF(entry);

	memcpy(entry, packed, HEAD_SIZE);
	memcpy(&entry->stamp.instant, packed + HEAD_SIZE, sizeof(entry->stamp.instant));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		size += stpcpy(texts[i], packed + size) - texts[i] + 1;
	return size;
}

static int compare(const char *one, const char *other)
{
	struct place ours, theirs;

	memcpy(&ours, one, sizeof(ours));
	memcpy(&theirs, other, sizeof(theirs));
	if (ours.us != theirs.us)
		return ours.us < theirs.us ? -1 : 1;
	return ours.serial < theirs.serial ? -1 : ours.serial > theirs.serial;
}

static int compare_indexed(const void *one, const void *other)
{
	return compare(*(char *const *)one, *(char *const *)other);
}

static void sort_arena(struct sorter *sorter)
{
	for (size_t i = 1; i < sorter->count; i++) {
		if (compare(sorter->index[i - 1], sorter->index[i]) > 0) {
			qsort(sorter->index, sorter->count, sizeof(*sorter->index), compare_indexed);
			return;
		}
	}
}

static void spill(struct sorter *sorter)
{
	struct log_entry entry;

	sorter->file = sorter->file ?: tmpfile();
	if (!sorter->file)
		fail_errno(EXIT_USAGE, "cannot make a temporary file to sort the events in");
	sort_arena(sorter);
	if (!sorter->run_count || compare(sorter->last, sorter->index[0]) > 0) {
		sorter->runs = checked(reallocarray(sorter->runs, sorter->run_count + 1,
						    sizeof(*sorter->runs)));
		sorter->runs[sorter->run_count++].start = ftello(sorter->file);
	}
	for (size_t i = 0; i < sorter->count; i++)
		fwrite_unlocked(sorter->index[i], unpack(&entry, sorter->index[i]), 1, sorter->file);
	if (fflush(sorter->file) || ferror(sorter->file))
		fail_errno(EXIT_USAGE, "cannot write the temporary file that the events are sorted in");
	sorter->runs[sorter->run_count - 1].end = ftello(sorter->file);
	memcpy(sorter->last, sorter->index[sorter->count - 1], sizeof(sorter->last));
	sorter->used = 0;
	sorter->count = 0;
}

struct sorter *sorter_new(void)
{
	return checked(calloc(1, sizeof(struct sorter)));
}

void sorter_add(struct sorter *sorter, const struct log_entry *entry)
{
	if (sorter->used + MOST_PACKED > ARENA_SIZE)
		spill(sorter);
	sorter->index[sorter->count++] = sorter->arena + sorter->used;
	sorter->used = pack(sorter->arena + sorter->used, entry) - sorter->arena;
}

/* Brings a whole entry into the buffer. Returns false at the end of the run. */
static bool refill(struct cursor *cursor, FILE *file)
{
	size_t left = cursor->length - cursor->at;
	ssize_t wanted = min(cursor->end - cursor->next, (off_t)(BUFFER_SIZE - left));

	if (left >= MOST_PACKED || !wanted)
		return left;
	memmove(cursor->buffer, cursor->buffer + cursor->at, left);
	if (pread(fileno(file), cursor->buffer + left, wanted, cursor->next) != wanted)
		fail_errno(EXIT_USAGE, "cannot read the temporary file that the events are sorted in");
	cursor->next += wanted;
	cursor->at = 0;
	cursor->length = left + wanted;
	return true;
}

static bool is_ahead(const struct cursor *one, const struct cursor *other)
{
	return compare(one->buffer + one->at, other->buffer + other->at) < 0;
}

static void sift_down(struct cursor **heap, size_t count, size_t parent)
{
	struct cursor *moved = heap[parent];

	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		child += child + 1 < count && is_ahead(heap[child + 1], heap[child]);
		if (!is_ahead(heap[child], moved))
			break;
		heap[parent] = heap[child];
	}
	heap[parent] = moved;
}

static void merge_runs(const struct sorter *sorter, const struct entry_sink *sink)
{
	size_t count = sorter->run_count;
	struct cursor *cursors = checked(calloc(count, sizeof(*cursors)));
	struct cursor **heap = checked(calloc(count, sizeof(*heap)));
	struct log_entry entry;

	for (size_t i = count; i--;) {
		heap[i] = &cursors[i];
		heap[i]->next = sorter->runs[i].start;
		heap[i]->end = sorter->runs[i].end;
		refill(heap[i], sorter->file);
		sift_down(heap, count, i);
	}
	while (count) {
		heap[0]->at += unpack(&entry, heap[0]->buffer + heap[0]->at);
		sink->take(sink->context, &entry);
		if (!refill(heap[0], sorter->file))
			heap[0] = heap[--count];
		sift_down(heap, count, 0);
	}
	free(heap);
	free(cursors);
}

void sorter_replay(struct sorter *sorter, const struct entry_sink *sink)
{
	struct log_entry entry;

	if (sorter->file) {
		if (sorter->count)
			spill(sorter);
		merge_runs(sorter, sink);
		return;
	}
	sort_arena(sorter);
	for (size_t i = 0; i < sorter->count; i++) {
		unpack(&entry, sorter->index[i]);
		sink->take(sink->context, &entry);
	}
}

void sorter_free(struct sorter *sorter)
{
	if (sorter->file)
		fclose(sorter->file);
	free(sorter->runs);
	free(sorter);
}
