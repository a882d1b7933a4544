// SPDX-License-Identifier: GPL-2.0
#include "timeline.h"

static size_t slot_of(u64 number)
{
	if (number < TIMELINE_HEAD)
		return number;
	return TIMELINE_HEAD + (number - TIMELINE_HEAD) % TIMELINE_TAIL;
}

const struct entry *timeline_entry(const struct timeline *timeline, u64 number)
{
	if (number >= TIMELINE_HEAD && timeline->entry_count - number > TIMELINE_TAIL)
		return NULL;
	return &timeline->entries[slot_of(number)];
}

static bool repeats(const struct entry *entry, const struct event *event, const struct stamp *stamp)
{
	const struct event *before = &entry->event;

	return text_is(before->what, event->what) && before->side == event->side &&
	       text_is(before->cause, event->cause) && before->operation == event->operation &&
	       before->error == event->error && text_is(before->peer, event->peer) &&
	       text_is(entry->stamp.host, stamp->host) && !event->events;
}

static void add_entry(struct timeline *timeline, const struct event *event,
		      const struct stamp *stamp)
{
	u64 *count = &timeline->entry_count;
	struct entry *last = *count ? &timeline->entries[slot_of(*count - 1)] : NULL;

	if (last && repeats(last, event, stamp))
		last->count++;
	else
		timeline->entries[slot_of((*count)++)] = (struct entry){ *event, *stamp, 1 };
}

/* These only say that the other side knows more, or that another rail has failed. */
static bool is_telling(const char *cause)
{
	return *cause && !text_is(cause, cause_reason_name(RPCRDMA_CAUSE_FLUSHED)) &&
	       !text_is(cause, cause_reason_name(RPCRDMA_CAUSE_DISCONNECTED)) &&
	       !text_is(cause, cause_reason_name(RPCRDMA_CAUSE_CALLS_BOUND));
}

/* The driver, the trace and the log each tell a part of the same failure. */
static void add_details(struct event *first, const struct event *echo)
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

static bool is_echo(const struct entry *first, const struct event *event, const struct stamp *stamp)
{
	const struct event *known = &first->event;

	return text_is(known->cause, event->cause) && text_is(first->stamp.host, stamp->host) &&
	       (!known->side || !event->side || known->side == event->side) &&
	       (!known->qp || !event->qp || known->qp == event->qp);
}

static void add_cause(struct timeline *timeline, const struct event *event,
		      const struct stamp *stamp)
{
	const char *first = timeline->first.event.cause;

	if (!*first || (!is_telling(first) && is_telling(event->cause))) {
		timeline->first = (struct entry){ *event, *stamp, 1 };
		timeline->first_is_fresh = true;
	} else if (timeline->first_is_fresh && is_echo(&timeline->first, event, stamp)) {
		add_details(&timeline->first.event, event);
	} else {
		timeline->first_is_fresh = false;
	}
	for (int i = 0; i < TIMELINE_CAUSES; i++) {
		if (!*timeline->causes[i])
			text_copy(timeline->causes[i], event->cause);
		if (text_is(timeline->causes[i], event->cause))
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

static struct outage *find_outage(struct timeline *timeline, const struct event *event,
				  const struct stamp *stamp)
{
	for (struct outage *outage = timeline->open; outage < timeline->open + timeline->open_count;
	     outage++)
		if (text_is(outage->start.stamp.host, stamp->host) &&
		    may_be_same_peer(outage->start.event.peer, event->peer))
			return outage;
	return NULL;
}

static void begin_outage(struct timeline *timeline, const struct event *event,
			 const struct stamp *stamp)
{
	struct outage *outage = find_outage(timeline, event, stamp);

	if (outage && !*outage->start.event.peer)
		text_copy(outage->start.event.peer, event->peer);
	if (!outage && timeline->open_count < TIMELINE_CLIENTS)
		timeline->open[timeline->open_count++] =
			(struct outage){ .start = { *event, *stamp, 1 } };
}

static void end_outage(struct timeline *timeline, const struct event *event,
		       const struct stamp *stamp)
{
	struct outage *outage = find_outage(timeline, event, stamp);

	if (!outage)
		return;
	if (!*outage->start.event.peer)
		text_copy(outage->start.event.peer, event->peer);
	outage->end = *stamp;
	outage->recovered = event->kind != EVENT_CLOSED;
	outage->stated_ms = event->outage_ms;
	if (timeline->ended_count < TIMELINE_OUTAGES)
		timeline->ended[timeline->ended_count] = *outage;
	timeline->ended_count++;
	timeline->open_count--;
	memmove(outage, outage + 1,
		(timeline->open + timeline->open_count - outage) * sizeof(*outage));
}

/* Only a client reconnects, so only a client has outages. */
static void follow_outages(struct timeline *timeline, const struct event *event,
			   const struct stamp *stamp)
{
	if (event->side != SIDE_CLIENT || (event->events && !*event->peer))
		return;
	if (event->kind == EVENT_CONNECTED || event->kind == EVENT_CLOSED || event->recovered)
		end_outage(timeline, event, stamp);
	else if (event->kind == EVENT_LOST)
		begin_outage(timeline, event, stamp);
}

void timeline_add(struct timeline *timeline, const struct event *event, const struct stamp *stamp)
{
	bool trouble = event->kind == EVENT_FAULT || event->kind == EVENT_LOST;

	add_entry(timeline, event, stamp);
	follow_outages(timeline, event, stamp);
	timeline->troubled |= trouble;
	if (event->kind == EVENT_FLUSH || event->kind == EVENT_CLOSED)
		timeline->flushed = event->kind == EVENT_FLUSH;
	if (event->kind == EVENT_CONNECTED)
		timeline->first_is_fresh = false;
	if (trouble && *event->cause)
		add_cause(timeline, event, stamp);
	if (event->next_step && !timeline->next_step) {
		timeline->next_step = event->next_step;
		timeline->next_step_side = event->side;
	}
}
