// SPDX-License-Identifier: GPL-2.0
#include "story.h"

static size_t slot_of(u64 number)
{
	return number < STORY_HEAD ? number : STORY_HEAD + (number - STORY_HEAD) % STORY_TAIL;
}

const struct scene *story_scene(const struct story *story, u64 number)
{
	if (number >= STORY_HEAD && story->scenes - number > STORY_TAIL)
		return NULL;
	return &story->timeline[slot_of(number)];
}

static bool repeats(const struct scene *scene, const struct clue *clue, const struct stamp *stamp)
{
	const struct clue *before = &scene->clue;

	return text_is(before->what, clue->what) && before->side == clue->side &&
	       text_is(before->cause, clue->cause) && before->operation == clue->operation &&
	       before->error == clue->error && text_is(before->peer, clue->peer) &&
	       text_is(scene->stamp.host, stamp->host) && !clue->events;
}

static void add_scene(struct story *story, const struct clue *clue, const struct stamp *stamp)
{
	struct scene *last = story->scenes ? &story->timeline[slot_of(story->scenes - 1)] : NULL;

	if (last && repeats(last, clue, stamp))
		last->count++;
	else
		story->timeline[slot_of(story->scenes++)] = (struct scene){ *clue, *stamp, 1 };
}

/* These only say that the other side knows more, or that another rail has failed. */
static bool is_telling(const char *cause)
{
	return *cause && !text_is(cause, cause_reason_name(RPCRDMA_CAUSE_FLUSHED)) &&
	       !text_is(cause, cause_reason_name(RPCRDMA_CAUSE_DISCONNECTED)) &&
	       !text_is(cause, cause_reason_name(RPCRDMA_CAUSE_CALLS_BOUND));
}

/* The driver, the trace and the log each tell a part of the same failure. */
static void add_details(struct clue *first, const struct clue *echo)
{
	first->side = first->side ?: echo->side;
	first->operation = first->operation ?: echo->operation;
	first->xid = first->xid ?: echo->xid;
	first->qp = first->qp ?: echo->qp;
	first->error = first->error ?: echo->error;
	if (!*first->peer)
		text_copy(first->peer, echo->peer);
	if (!*first->procedure)
		text_copy(first->procedure, echo->procedure);
	if (!first->from_cqe && echo->from_cqe) {
		first->from_cqe = true;
		first->syndrome = echo->syndrome;
		first->vendor_syndrome = echo->vendor_syndrome;
		first->opcode = echo->opcode;
	}
}

static bool is_echo(const struct scene *first, const struct clue *clue, const struct stamp *stamp)
{
	const struct clue *known = &first->clue;

	return text_is(known->cause, clue->cause) && text_is(first->stamp.host, stamp->host) &&
	       (!known->side || !clue->side || known->side == clue->side) &&
	       (!known->qp || !clue->qp || known->qp == clue->qp);
}

static void add_cause(struct story *story, const struct clue *clue, const struct stamp *stamp)
{
	const char *first = story->first.clue.cause;

	if (!*first || (!is_telling(first) && is_telling(clue->cause))) {
		story->first = (struct scene){ *clue, *stamp, 1 };
		story->first_is_fresh = true;
	} else if (story->first_is_fresh && is_echo(&story->first, clue, stamp)) {
		add_details(&story->first.clue, clue);
	} else {
		story->first_is_fresh = false;
	}
	for (int i = 0; i < STORY_CAUSES; i++) {
		if (!*story->causes[i])
			text_copy(story->causes[i], clue->cause);
		if (text_is(story->causes[i], clue->cause))
			break;
	}
}

/* Many messages name no peer, and summaries give its address without port or brackets. */
static bool may_be_same_peer(const char *peer, const char *other)
{
	const char *longer = strlen(peer) > strlen(other) ? peer : other;
	const char *shorter = longer == peer ? other : peer;

	if (!*shorter || text_is(peer, other))
		return true;
	if (take(&longer, "["))
		return take(&longer, shorter) && *longer == ']';
	return take(&longer, shorter) && *longer == ':';
}

static struct outage *find_outage(struct story *story, const struct clue *clue,
				  const struct stamp *stamp)
{
	for (struct outage *outage = story->open; outage < story->open + story->open_count;
	     outage++)
		if (text_is(outage->start.stamp.host, stamp->host) &&
		    may_be_same_peer(outage->start.clue.peer, clue->peer))
			return outage;
	return NULL;
}

static void begin_outage(struct story *story, const struct clue *clue, const struct stamp *stamp)
{
	struct outage *outage = find_outage(story, clue, stamp);

	if (outage && !*outage->start.clue.peer)
		text_copy(outage->start.clue.peer, clue->peer);
	if (!outage && story->open_count < STORY_CLIENTS)
		story->open[story->open_count++] = (struct outage){ .start = { *clue, *stamp, 1 } };
}

static void end_outage(struct story *story, const struct clue *clue, const struct stamp *stamp)
{
	struct outage *outage = find_outage(story, clue, stamp);

	if (!outage)
		return;
	if (!*outage->start.clue.peer)
		text_copy(outage->start.clue.peer, clue->peer);
	outage->end = *stamp;
	outage->recovered = clue->kind != CLUE_CLOSED;
	outage->stated_ms = clue->outage_ms;
	if (story->ended_count < STORY_OUTAGES)
		story->ended[story->ended_count] = *outage;
	story->ended_count++;
	story->open_count--;
	memmove(outage, outage + 1, (story->open + story->open_count - outage) * sizeof(*outage));
}

/* Only a client reconnects, so only a client has outages. */
static void follow_outages(struct story *story, const struct clue *clue, const struct stamp *stamp)
{
	if (clue->side != SIDE_CLIENT || (clue->events && !*clue->peer))
		return;
	if (clue->kind == CLUE_CONNECTED || clue->kind == CLUE_CLOSED || clue->recovered)
		end_outage(story, clue, stamp);
	else if (clue->kind == CLUE_LOST)
		begin_outage(story, clue, stamp);
}

void story_add(struct story *story, const struct clue *clue, const struct stamp *stamp)
{
	bool trouble = clue->kind == CLUE_FAULT || clue->kind == CLUE_LOST;

	add_scene(story, clue, stamp);
	follow_outages(story, clue, stamp);
	story->troubled |= trouble;
	if (clue->kind == CLUE_FLUSH || clue->kind == CLUE_CLOSED)
		story->flushed = clue->kind == CLUE_FLUSH;
	if (clue->kind == CLUE_CONNECTED)
		story->first_is_fresh = false;
	if (trouble && *clue->cause)
		add_cause(story, clue, stamp);
	if (clue->next_step && !story->next_step) {
		story->next_step = clue->next_step;
		story->next_step_side = clue->side;
	}
}
