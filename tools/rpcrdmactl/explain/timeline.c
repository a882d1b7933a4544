// SPDX-License-Identifier: GPL-2.0
#include "base/doc.h"
#include "causes/machine.h"
#include "timeline.h"

/* How long before an outage its cause can show, and how long after it on another host. */
#define NEAR_US		(60 * US_PER_S)
/* A crash so long before an outage that is still open is another matter. */
#define OLD_CRASH_US	(3600 * US_PER_S)
#define MOST_SERVERS	4096

static size_t slot_of(u64 number)
{
	if (number < TIMELINE_HEAD)
		return number;
	return TIMELINE_HEAD + (number - TIMELINE_HEAD) % TIMELINE_TAIL;
}

const struct timeline_row *timeline_row(const struct timeline *timeline, u64 number)
{
	if (number >= TIMELINE_HEAD && timeline->row_count - number > TIMELINE_TAIL)
		return NULL;
	return &timeline->rows[slot_of(number)];
}

static bool repeats(const struct log_entry *earlier, const struct log_entry *entry)
{
	const struct event *before = &earlier->event, *event = &entry->event;

	return text_is(before->what, event->what) && before->side == event->side &&
	       text_is(before->cause, event->cause) && before->operation == event->operation &&
	       before->error == event->error && text_is(before->peer, event->peer) &&
	       text_is(before->detail, event->detail) && entry_is_of_same_host(earlier, entry) &&
	       !event->events;
}

static void add_row(struct timeline *timeline, const struct log_entry *entry)
{
	u64 *count = &timeline->row_count;
	struct timeline_row *last = *count ? &timeline->rows[slot_of(*count - 1)] : NULL;

	if (last && repeats(&last->entry, entry))
		last->count++;
	else
		timeline->rows[slot_of((*count)++)] = (struct timeline_row){ *entry, 1 };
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

static bool is_echo(const struct log_entry *first, const struct log_entry *entry)
{
	const struct event *known = &first->event, *event = &entry->event;

	return text_is(known->cause, event->cause) && text_is(first->stamp.host, entry->stamp.host) &&
	       (!known->side || !event->side || known->side == event->side) &&
	       (!known->qp || !event->qp || known->qp == event->qp);
}

static void consider_as_first(struct timeline *timeline, const struct log_entry *entry)
{
	struct event *first = &timeline->first.event;

	if (!*first->cause || (!event_has_telling_cause(first) && event_has_telling_cause(&entry->event))) {
		timeline->first = *entry;
		timeline->first_is_fresh = true;
	} else if (timeline->first_is_fresh && is_echo(&timeline->first, entry)) {
		add_details(first, &entry->event);
	} else {
		timeline->first_is_fresh = false;
	}
}

static void note_cause(struct timeline *timeline, const char *cause)
{
	for (int i = 0; i < TIMELINE_CAUSES; i++) {
		if (!*timeline->causes[i])
			text_copy(timeline->causes[i], cause);
		if (text_is(timeline->causes[i], cause))
			break;
	}
}

static struct phrase name_host(const struct log_entry *entry)
{
	return text_format("%u %s", entry->place.machine, entry->stamp.host);
}

/* A server's fault can be its client's cause. Another client's cannot. */
static bool bears_on(const struct timeline *timeline, const struct log_entry *entry, u64 number)
{
	const struct focus *focus = &timeline->focus;
	int64_t after = entry->place.us - focus->start.place.us;

	if (!focus->exists)
		return true;
	if (after < -NEAR_US)
		return false;
	if (!entry_is_of_same_host(entry, &focus->start))
		return entry->event.side != SIDE_CLIENT && after <= NEAR_US &&
		       (!machine_cause_find(entry->event.cause) ||
			doc_get(timeline->servers, name_host(entry).text));
	return number >= focus->number || entry->event.side != SIDE_CLIENT ||
	       event_may_have_peer(&entry->event, focus->start.event.peer);
}

/* What a connection came back from is not why it is gone now. */
static void note_recovery(struct timeline *timeline, const struct event *event, u64 number)
{
	timeline->first_is_fresh = false;
	if (event->side == SIDE_CLIENT && number < timeline->focus.number)
		timeline->first = (struct log_entry){};
}

/* Only a module that was loaded after all has a queue pair. */
static bool disproves(const struct log_entry *entry, const struct log_entry *first)
{
	return entry->event.qp && entry->event.side && entry->event.side == first->event.side &&
	       entry_is_of_same_host(entry, first) && machine_cause_is_of_loading(first->event.cause);
}

static void add_entry(void *context, const struct log_entry *entry)
{
	struct timeline *timeline = context;
	const struct event *event = &entry->event;
	u64 number = timeline->next_number++;
	bool is_related = bears_on(timeline, entry, number);

	outages_fill(&timeline->outages, entry, number);
	if (is_related || timeline->entries <= TIMELINE_HEAD + TIMELINE_TAIL)
		add_row(timeline, entry);
	else
		timeline->unrelated++;
	timeline->troubled |= event_is_trouble(event);
	if (event->kind == EVENT_FLUSH || event->kind == EVENT_CLOSED)
		timeline->flushed = event->kind == EVENT_FLUSH;
	if (event_is_trouble(event) && *event->cause)
		note_cause(timeline, event->cause);
	if (!is_related)
		return;
	if (disproves(entry, &timeline->first))
		timeline->first = (struct log_entry){};
	if (event_is_trouble(event) && *event->cause)
		consider_as_first(timeline, entry);
	if (event->kind == EVENT_CONNECTED || event->recovered)
		note_recovery(timeline, event, number);
	if (event->next_step && !timeline->next_step) {
		timeline->next_step = event->next_step;
		timeline->next_step_side = event->side;
	}
}

/* Nothing is worse than a crash. */
static void survey_entry(void *context, const struct log_entry *entry)
{
	struct timeline *timeline = context;
	u64 number = timeline->entries++;

	outages_add(&timeline->outages, entry, number);
	if (entry->event.side == SIDE_SERVER && entry->event.kind == EVENT_LOST &&
	    json_object_object_length(timeline->servers) < MOST_SERVERS)
		doc_set_flag(timeline->servers, name_host(entry).text, true);
	if (!timeline->focus.exists && text_is(entry->event.cause, machine_causes[MACHINE_CRASH].name))
		timeline->focus = (struct focus){ true, number, *entry };
}

void timeline_build(struct timeline *timeline, const struct order *order,
		    const struct devices *devices)
{
	const struct focus *worst = &timeline->outages.worst;

	timeline->servers = doc_new();
	relevance_replay(order, devices, &(struct entry_sink){ survey_entry, timeline });
	outages_finish(&timeline->outages);
	if (!timeline->focus.exists ||
	    (worst->exists && worst->start.place.us - timeline->focus.start.place.us > OLD_CRASH_US))
		timeline->focus = *worst;
	relevance_replay(order, devices, &(struct entry_sink){ add_entry, timeline });
}

void timeline_free(struct timeline *timeline)
{
	outages_free(&timeline->outages);
	json_object_put(timeline->servers);
}
