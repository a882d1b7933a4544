/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the clues add up to, in a fixed amount of memory.
 */
#ifndef RPCRDMACTL_STORY_H
#define RPCRDMACTL_STORY_H

#include "clue.h"
#include "doc.h"
#include "stamp.h"

/* The timeline keeps its beginning and its end. */
#define STORY_HEAD	14
#define STORY_TAIL	6
#define STORY_CAUSES	16
#define STORY_OUTAGES	8
#define STORY_CLIENTS	64

struct scene {
	struct clue clue;
	struct stamp stamp;
	u64 count;
};

/* A client without a connection to a server. */
struct outage {
	struct scene start;
	struct stamp end;
	bool recovered;		/* else it was unmounted */
	int64_t stated_ms;
};

/* Starts out as zeroes. */
struct story {
	struct scene timeline[STORY_HEAD + STORY_TAIL];
	u64 scenes;

	struct scene first;	/* the first clue with a telling cause, failing that with any */
	bool first_is_fresh;	/* nothing has yet come between it and its echoes */
	const char *next_step;	/* of the first fault that brought its own */
	enum side next_step_side;
	bool troubled;
	bool flushed;		/* since our modules last said how a connection ended */
	char causes[STORY_CAUSES][32];

	struct outage ended[STORY_OUTAGES];
	u64 ended_count;
	struct outage open[STORY_CLIENTS];
	unsigned int open_count;
};

void story_add(struct story *story, const struct clue *clue, const struct stamp *stamp);

/* NULL if the scene of this number has been left out. */
const struct scene *story_scene(const struct story *story, u64 number);

/* In verdict.c. */
struct json_object *verdict_of(const struct story *story);
void verdict_print(struct json_object *verdict);

#endif
