// SPDX-License-Identifier: GPL-2.0
/* The simulation's clock, chance and memory. A scenario runs the same way each time. */
#include <assert.h>
#include <stdlib.h>

#include "world.h"

#define MAX_EVENTS	(1U << 22)
#define BLOCK_SIZE	(1U << 16)

struct event {
	u64 at;
	u32 serial;		/* of two at one time, the older goes first */
	u32 tag;
	void (*handler)(void *object, u32 tag);
	void *object;
};

struct block {
	struct block *older;
	size_t used;
	u8 bytes[BLOCK_SIZE];
};

struct storm_scenario scenario;
struct storm_outcome outcome;
u64 now;

static struct event heap[MAX_EVENTS];
static u32 events, serial;
static struct block *blocks;
static u64 seed;

/* The sanitizers are for the policy. In the heap they would take most of the run. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

static UNCHECKED bool precedes(const struct event *one, const struct event *other)
{
	return one->at != other->at ? one->at < other->at : one->serial < other->serial;
}

UNCHECKED void after(u64 delay, void (*handler)(void *object, u32 tag), void *object, u32 tag)
{
	struct event event = { now + delay, serial++, tag, handler, object };
	u32 place = events++;

	assert(events <= MAX_EVENTS);
	for (; place && precedes(&event, &heap[(place - 1) / 2]); place = (place - 1) / 2)
		heap[place] = heap[(place - 1) / 2];
	heap[place] = event;
}

static UNCHECKED void handle_next(void)
{
	struct event first = heap[0], last = heap[--events];
	u32 place = 0, child;

	for (; (child = 2 * place + 1) < events; place = child) {
		child += child + 1 < events && precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &last))
			break;
		heap[place] = heap[child];
	}
	heap[place] = last;
	now = first.at;
	first.handler(first.object, first.tag);
}

u32 random_u32(void)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return seed >> 32;
}

/* Zeroed, and kept until the run ends, as a late message may still refer to it. */
void *allocate(size_t size)
{
	size = (size + 7) & ~7UL;
	assert(size <= BLOCK_SIZE);
	if (!blocks || blocks->used + size > BLOCK_SIZE) {
		struct block *block = calloc(1, sizeof(*block));

		block->older = blocks;
		blocks = block;
	}
	blocks->used += size;
	return blocks->bytes + blocks->used - size;
}

static u64 serving_from(void)
{
	return max(scenario.silent_ms, scenario.closed_ms) * MS;
}

void count_served(void)
{
	assert(now >= serving_from());
	outcome.served++;
	outcome.took_ms = (now - serving_from()) / MS;
}

struct storm_outcome storm_run(const struct storm_scenario *wanted)
{
	scenario = *wanted;
	outcome = (struct storm_outcome){};
	now = 0;
	events = 0;
	serial = 0;
	seed = scenario.setup_us + scenario.silent_ms;
	cm_init();
	server_init();
	client_init();
	while (events && heap[0].at <= serving_from() + scenario.horizon_ms * MS)
		handle_next();
	while (blocks) {
		struct block *block = blocks;

		blocks = block->older;
		free(block);
	}
	return outcome;
}
