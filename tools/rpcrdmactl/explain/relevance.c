// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "causes/machine.h"
#include "relevance.h"

/* Of different hosts or kinds. The oldest makes room. */
#define MOST_PENDING	64
/* How soon the transport must suffer, for a fault that the input does not tie to it. */
#define ADAPTER_US	(60 * US_PER_S)
#define UNKNOWN_US	(10 * US_PER_S)
/* A serial console is slow. */
#define REPORT_US	(30 * US_PER_S)

struct relevance {
	const struct devices *devices;
	const struct entry_sink *sink;
	struct log_entry pending[MOST_PENDING];
	size_t count;
};

static struct log_entry *find_pending(struct relevance *relevance, const struct log_entry *entry,
				  enum event_kind kind)
{
	for (size_t i = 0; i < min(relevance->count, MOST_PENDING); i++)
		if (relevance->pending[i].event.kind == kind &&
		    entry_is_of_same_host(&relevance->pending[i], entry))
			return &relevance->pending[i];
	return NULL;
}

static void remember(struct relevance *relevance, const struct log_entry *entry)
{
	struct log_entry *slot = find_pending(relevance, entry, entry->event.kind) ?:
			     &relevance->pending[relevance->count++ % MOST_PENDING];

	*slot = *entry;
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

	if (relevance->devices->kinds[devices_index(fault->event.detail)] > DEVICE_OTHER)
		return us <= ADAPTER_US;
	return us <= UNKNOWN_US &&
	       !(cause_find(trouble->event.cause, &cause) && rpcrdma_cause_blames_path(&cause));
}

static void pass_cause_of(struct relevance *relevance, const struct log_entry *trouble)
{
	struct log_entry *fault = find_pending(relevance, trouble, EVENT_DEVICE);

	if (!fault || !explains(relevance, fault, trouble))
		return;
	pass_as_fault(relevance, *fault);
	fault->event.kind = EVENT_NONE;
}

static void take_device(struct relevance *relevance, const struct log_entry *entry)
{
	int index = devices_index(entry->event.detail);
	u8 kinds = relevance->devices->kinds[index];
	/* Bus 0 has the chipset's own devices. */
	bool may_be_adapter = kinds > DEVICE_OTHER ||
			      (!kinds && index >> 8 && !(relevance->devices->all_kinds & DEVICE_RDMA));

	if (entry->event.is_certain || kinds == DEVICE_RDMA)
		pass_as_fault(relevance, *entry);
	else if (may_be_adapter)
		remember(relevance, entry);
}

/* A report counts once. Without its heading, only the innermost frame shows a crash. */
static void take_frame(struct relevance *relevance, const struct log_entry *frame)
{
	struct log_entry *report = find_pending(relevance, frame, EVENT_REPORT);
	struct log_entry fault = *frame;

	if (report && frame->place.us - report->place.us <= REPORT_US)
		fault = *report;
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
		take_device(relevance, entry);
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
	struct relevance *relevance = checked(calloc(1, sizeof(*relevance)));

	relevance->devices = devices;
	relevance->sink = sink;
	order_replay(order, &(struct entry_sink){ take_entry, relevance });
	free(relevance);
}
