// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "causes/machine.h"
#include "relevance.h"

/* Two kinds for each host of a large cluster, within a minute. The oldest makes room. */
#define MOST_PENDING	65536
/* How soon the transport must suffer, for a fault that the input does not tie to it. */
#define ADAPTER_US	(60 * US_PER_S)
#define UNKNOWN_US	(10 * US_PER_S)
/* A serial console is slow. */
#define REPORT_US	(30 * US_PER_S)

/* A host's latest entry of one kind. */
struct pending {
	struct log_entry entry;

	TAILQ_ENTRY(pending) by_age;
};

struct relevance {
	const struct devices *devices;
	const struct entry_sink *sink;
	void *tree;
	size_t count;

	TAILQ_HEAD(, pending) by_age;
};

static int compare_entries(const void *one, const void *other)
{
	const struct log_entry *ours = one, *theirs = other;

	if (ours->place.machine != theirs->place.machine)
		return ours->place.machine < theirs->place.machine ? -1 : 1;
	return ours->event.kind - theirs->event.kind ?: strcmp(ours->stamp.host, theirs->stamp.host);
}

static struct pending *find_pending(struct relevance *relevance, const struct log_entry *entry,
				    enum event_kind kind)
{
	struct log_entry key;
	struct pending **found;

	if (!relevance->count)
		return NULL;
	key = *entry;
	key.event.kind = kind;
	found = tfind(&key, &relevance->tree, compare_entries);
	return found ? *found : NULL;
}

static void forget(struct relevance *relevance, struct pending *pending)
{
	tdelete(pending, &relevance->tree, compare_entries);
	TAILQ_REMOVE(&relevance->by_age, pending, by_age);
	relevance->count--;
	free(pending);
}

static void remember(struct relevance *relevance, const struct log_entry *entry)
{
	struct pending *pending = find_pending(relevance, entry, entry->event.kind);

	if (pending)
		forget(relevance, pending);
	while ((pending = TAILQ_FIRST(&relevance->by_age)) &&
	       (relevance->count == MOST_PENDING ||
		entry->place.us - pending->entry.place.us > ADAPTER_US))
		forget(relevance, pending);
	pending = checked(malloc(sizeof(*pending)));
	pending->entry = *entry;
	checked(tsearch(pending, &relevance->tree, compare_entries));
	TAILQ_INSERT_TAIL(&relevance->by_age, pending, by_age);
	relevance->count++;
}

static void pass_as_fault(const struct relevance *relevance, struct log_entry entry)
{
	entry.event.kind = EVENT_FAULT;
	relevance->sink->take(relevance->sink->context, &entry);
}

/* A device that no driver's line names can only be told by what follows its fault. */
static bool explains(const struct relevance *relevance, const struct log_entry *fault,
		     const struct log_entry *trouble)
{
	int64_t us = trouble->place.us - fault->place.us;
	struct rpcrdma_cause cause;

	if (fault->event.adapter == DEVICE_ETHERNET && trouble->event.via_rdma_name)
		return false;
	if (relevance->devices->kinds[devices_index(fault->event.detail)] > DEVICE_OTHER)
		return us <= ADAPTER_US;
	return us <= UNKNOWN_US &&
	       !(cause_find(trouble->event.cause, &cause) && rpcrdma_cause_blames_path(&cause));
}

static void pass_cause_of(struct relevance *relevance, const struct log_entry *trouble)
{
	struct pending *fault = find_pending(relevance, trouble, EVENT_DEVICE);

	if (!fault || !explains(relevance, &fault->entry, trouble))
		return;
	pass_as_fault(relevance, fault->entry);
	forget(relevance, fault);
}

/* Another host's adapter at the same address makes it likely, and the host's own certain. */
static void take_device(struct relevance *relevance, struct log_entry entry)
{
	int index = devices_index(entry.event.detail);
	u8 kinds = relevance->devices->kinds[index];
	/* Bus 0 has the chipset's own devices. */
	bool may_be_adapter = kinds > DEVICE_OTHER ||
			      (!kinds && index >> 8 && !(relevance->devices->all_kinds & DEVICE_RDMA));

	entry.event.adapter = entry.event.adapter ?:
			      devices_find_adapter(relevance->devices, entry.stamp.host, index);
	if (entry.event.is_certain || entry.event.adapter == DEVICE_RDMA)
		pass_as_fault(relevance, entry);
	else if (may_be_adapter)
		remember(relevance, &entry);
}

/* A report counts once. Without its heading, only the innermost frame shows a crash. */
static void take_frame(struct relevance *relevance, const struct log_entry *frame)
{
	struct pending *report = find_pending(relevance, frame, EVENT_REPORT);
	struct log_entry fault = *frame;

	if (report && frame->place.us - report->entry.place.us <= REPORT_US)
		fault = report->entry;
	else if (!frame->event.is_certain)
		return;
	if (!fault.event.what)
		return;
	fault.event.side = frame->event.side;
	if (*fault.event.cause)
		pass_cause_of(relevance, &fault);
	pass_as_fault(relevance, fault);
	fault.event = (struct event){ .kind = EVENT_REPORT };
	remember(relevance, &fault);
}

static void take_entry(void *context, const struct log_entry *entry)
{
	struct relevance *relevance = context;
	const struct event *event = &entry->event;

	if (event->kind == EVENT_DEVICE) {
		take_device(relevance, *entry);
	} else if (event->kind == EVENT_REPORT) {
		remember(relevance, entry);
	} else if (event->kind == EVENT_FRAME) {
		take_frame(relevance, entry);
	} else {
		if (event->kind == EVENT_LOST ||
		    (event->kind == EVENT_FAULT && *event->cause && !machine_cause_find(event->cause)))
			pass_cause_of(relevance, entry);
		relevance->sink->take(relevance->sink->context, entry);
	}
}

void relevance_replay(const struct order *order, const struct devices *devices,
		      const struct entry_sink *sink)
{
	struct relevance relevance = { .devices = devices, .sink = sink };

	TAILQ_INIT(&relevance.by_age);
	order_replay(order, &(struct entry_sink){ take_entry, &relevance });
	tdestroy(relevance.tree, free);
}
