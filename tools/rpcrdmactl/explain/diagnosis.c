// SPDX-License-Identifier: GPL-2.0
/*
 * What explain concludes from a timeline, and how it says so.
 */
#include "causes/advice.h"
#include "causes/machine.h"
#include "diagnosis.h"

#define PRINTED_OPEN 8

static const char unrecorded_step[] =
	"Look at the other side's log or trace for the same moment. With the in-tree module an unmount or an idle close looks like this too; xprtrdma and svcrdma log the cause of each real loss.";

static struct phrase error_text(int error)
{
	const char *name = error < 0 && error >= -EHWPOISON ? strerror(-error) : NULL;

	return text_format("error %d%s%s", error, name ? ", " : "", name ?: "");
}

/* Such as "LOC_PROT_ERR on Send, WRITE call, XID 0x1a2b3c4d, QP 18". */
static struct phrase details(const struct event *event)
{
	struct phrase words = {}, none = {};

	if (*event->cause)
		text_append(&words, ", %s%s%s", event->cause, event->operation ? " on " : "",
			    rpcrdma_operation_name(event->operation));
	if (*event->cause && *event->detail)
		text_append(&words, ", PCI device %s", event->detail);
	if (*event->procedure)
		text_append(&words, ", %s call", event->procedure);
	if (event->xid)
		text_append(&words, ", XID 0x%08x", event->xid);
	if (event->qp)
		text_append(&words, event->from_cqe ? ", QP 0x%x" : ", QP %u", event->qp);
	if (event->error)
		text_append(&words, ", %s", error_text(event->error).text);
	return *words.text ? text_format("%s", words.text + 2) : none;
}

static void set_origin(struct json_object *doc, const struct log_entry *entry)
{
	doc_set_text(doc, "time", entry->stamp.time);
	doc_set_text(doc, "host", entry->stamp.host);
	doc_set_text(doc, "side", side_name(entry->event.side));
	doc_set_text(doc, "peer", entry->event.peer);
}

static void add_row(struct json_object *list, const struct log_entry *entry, u64 count)
{
	struct json_object *row = doc_append_object(list);
	const struct event *event = &entry->event;
	struct phrase message = text_format("%s", event->what), more = details(event);

	if (event->events)
		text_append(&message, " (%u event%s, %u lost connection%s%s)", event->events,
			    text_plural(event->events), event->losses, text_plural(event->losses),
			    event->recovered ? ", now connected" : "");
	if (*more.text)
		text_append(&message, ": %s", more.text);
	set_origin(row, entry);
	doc_set_text(row, "cause", event->cause);
	doc_set_text(row, "message", message.text);
	doc_set_number(row, "count", count);
}

static void add_timeline(struct json_object *doc, const struct timeline *timeline)
{
	struct json_object *list = doc_add_list(doc, "timeline");
	u64 omitted = timeline->row_count - min(timeline->row_count, TIMELINE_HEAD + TIMELINE_TAIL);

	for (u64 number = 0; number < timeline->row_count; number++) {
		if (number == TIMELINE_HEAD)
			number += omitted;
		add_row(list, &timeline_row(timeline, number)->entry,
			timeline_row(timeline, number)->count);
	}
	doc_set_number(doc, "timeline_omitted", omitted);
	doc_set_number(doc, "timeline_unrelated", timeline->unrelated);
}

static void add_outage(struct json_object *list, const struct outage *outage)
{
	struct json_object *row = doc_append_object(list);

	set_origin(row, &outage->start);
	doc_set_text(row, "peer", outage->peer);
	doc_set_text(row, "cause", outage->start.event.cause);
	if (outage->start.event.error)
		doc_set_number(row, "error", outage->start.event.error);
	doc_set_flag(row, "lost", !outage->start.event.attempt);
	doc_set_flag(row, "recovered", outage->recovered);
	if (outage->recovered && outage->ms >= 0)
		doc_set_thousandths(row, "seconds", outage->ms);
}

static void add_outages(struct json_object *doc, const struct outages *outages)
{
	struct json_object *list = doc_add_list(doc, "outages");

	for (size_t i = 0; i < outages->listed_open; i++)
		add_outage(list, &outages->open[i]);
	for (size_t i = 0; i < min(outages->ended_count, OUTAGES_LISTED_ENDED); i++)
		add_outage(list, &outages->ended[i]);
	doc_set_number(doc, "outages_open", outages->open_count);
	doc_set_number(doc, "outages_omitted",
		       outages->open_count + outages->ended_count - json_object_array_length(list));
	doc_set_number(doc, "losses_unfollowed", outages->unfollowed);
}

static void add_other_causes(struct json_object *doc, const struct timeline *timeline)
{
	struct json_object *others = doc_add_list(doc, "other_causes");

	for (int i = 0; i < TIMELINE_CAUSES && *timeline->causes[i]; i++)
		if (!text_is(timeline->causes[i], timeline->first.event.cause))
			json_object_array_add(others, json_object_new_string(timeline->causes[i]));
}

static void add_first_cause(struct json_object *doc, const struct timeline *timeline)
{
	struct json_object *first = doc_add_object(doc, "first_cause");
	const struct event *event = &timeline->first.event;
	struct advice advice = advice_for(event->cause, event->operation, event->side);

	doc_set_text(first, "cause", event->cause);
	doc_set_text(first, "meaning", cause_words(event->cause));
	doc_set_text(first, "message", details(event).text);
	set_origin(first, &timeline->first);
	doc_set_text(first, "operation", rpcrdma_operation_name(event->operation));
	doc_set_text(first, "procedure", event->procedure);
	if (event->xid)
		doc_set_text(first, "xid", text_format("0x%08x", event->xid).text);
	if (event->qp)
		doc_set_number(first, "qp", event->qp);
	if (event->error)
		doc_set_number(first, "error", event->error);
	if (event->from_cqe) {
		doc_set_number(first, "syndrome", event->syndrome);
		doc_set_number(first, "vendor_syndrome", event->vendor_syndrome);
		doc_set_number(first, "opcode", event->opcode);
	}
	doc_set_text(first, "device", event->detail);
	doc_set_text(doc, "look_at", advice.look_at);
	doc_set_text(doc, "next_step", advice.next_step.text);
}

struct json_object *diagnosis_of(const struct timeline *timeline)
{
	struct json_object *doc = doc_new();
	bool troubled = timeline->troubled || timeline->flushed;

	doc_set_flag(doc, "healthy", !troubled);
	add_timeline(doc, timeline);
	add_outages(doc, &timeline->outages);
	add_other_causes(doc, timeline);
	if (*timeline->first.event.cause) {
		add_first_cause(doc, timeline);
	} else if (timeline->next_step) {
		doc_set_text(doc, "look_at", side_name(timeline->next_step_side));
		doc_set_text(doc, "next_step", timeline->next_step);
	} else if (troubled) {
		doc_set_text(doc, "next_step", unrecorded_step);
	}
	return doc;
}

static void print_timeline(struct json_object *diagnosis)
{
	struct json_object *row;
	unsigned int printed = 0;

	puts("Timeline:");
	doc_for_each(row, doc_get(diagnosis, "timeline")) {
		if (printed++ == TIMELINE_HEAD && doc_number(diagnosis, "timeline_omitted"))
			printf("  ... %s more ...\n", doc_text(diagnosis, "timeline_omitted"));
		if (doc_get(row, "time"))
			printf("  %s", doc_text(row, "time"));
		if (doc_get(row, "host"))
			printf("  %s", doc_text(row, "host"));
		printf("  %s", doc_text_or(row, "side", doc_get(row, "peer") ? "adapter" : "machine"));
		if (doc_get(row, "peer"))
			printf(", peer %s", doc_text(row, "peer"));
		printf(": %s", doc_text(row, "message"));
		if (doc_number(row, "count") > 1)
			printf(" (%s times)", doc_text(row, "count"));
		putchar('\n');
	}
	if (doc_number(diagnosis, "timeline_unrelated"))
		printf("  ... and %s from earlier, or from other hosts ...\n",
		       doc_text(diagnosis, "timeline_unrelated"));
	putchar('\n');
}

static void print_outage(struct json_object *outage)
{
	bool lost = doc_number(outage, "lost");
	const char *connected = lost ? "reconnected" : "connected";

	printf("%s %s", doc_text_or(outage, "host", "The client"),
	       lost ? "lost its connection" : "could not connect");
	if (doc_get(outage, "peer"))
		printf(" to %s", doc_text(outage, "peer"));
	if (doc_get(outage, "time"))
		printf(" at %s", doc_text(outage, "time"));
	if (doc_get(outage, "error"))
		printf(" (%s)", error_text(doc_number(outage, "error")).text);
	if (doc_get(outage, "seconds"))
		printf(" and %s after %.10g s.\n", connected, doc_real(outage, "seconds"));
	else if (doc_number(outage, "recovered"))
		printf(" and %s.\n", connected);
	else
		printf(" and never %s in this input.\n", connected);
}

static void print_outages(struct json_object *diagnosis)
{
	int64_t open = doc_number(diagnosis, "outages_open"), listed_open = min(open, OUTAGES_LISTED_OPEN);
	int64_t more_open = open - min(open, PRINTED_OPEN), index = 0;
	int64_t more = doc_number(diagnosis, "outages_omitted") + listed_open - min(open, PRINTED_OPEN);
	struct json_object *outage;

	doc_for_each(outage, doc_get(diagnosis, "outages")) {
		if (index < PRINTED_OPEN || index >= listed_open)
			print_outage(outage);
		index++;
	}
	if (more_open)
		printf("Further outages: %lld, of them %lld never ended. --json lists up to %d of those.\n",
		       (long long)more, (long long)more_open, OUTAGES_LISTED_OPEN);
	else if (more)
		printf("Further outages: %lld, which all ended.\n", (long long)more);
	if (doc_number(diagnosis, "losses_unfollowed"))
		printf("So many outages were open at once that %s further losses were not followed.\n",
		       doc_text(diagnosis, "losses_unfollowed"));
}

static void print_first_cause(struct json_object *first)
{
	printf("First cause: %s (%s)\n", doc_text(first, "message"), doc_text(first, "meaning"));
	if (doc_get(first, "syndrome"))
		printf("mlx5 error CQE: syndrome 0x%02x, vendor syndrome 0x%02x, opcode 0x%02x\n",
		       (u8)doc_number(first, "syndrome"), (u8)doc_number(first, "vendor_syndrome"),
		       (u8)doc_number(first, "opcode"));
}

static void print_other_causes(struct json_object *others)
{
	const char *separator = "Also seen: ";
	struct json_object *other;

	doc_for_each(other, others) {
		printf("%s%s", separator, json_object_get_string(other));
		separator = ", ";
	}
	if (json_object_array_length(others))
		putchar('\n');
}

void diagnosis_print(struct json_object *diagnosis)
{
	struct json_object *first = doc_get(diagnosis, "first_cause");

	if (!doc_length(diagnosis, "timeline")) {
		puts("Found nothing about NFS over RDMA in this input.");
		return;
	}
	print_timeline(diagnosis);
	print_outages(diagnosis);
	if (first)
		print_first_cause(first);
	else if (doc_number(diagnosis, "healthy"))
		puts("Found no fault in this input.");
	else if (!doc_get(diagnosis, "look_at"))
		puts("First cause: not recorded in this input, which holds only its consequences.");
	print_other_causes(doc_get(diagnosis, "other_causes"));
	if (doc_get(first, "host") && machine_cause_find(doc_text(first, "cause")))
		printf("Look at: the %s of %s\n", doc_text(diagnosis, "look_at"), doc_text(first, "host"));
	else if (doc_get(diagnosis, "look_at"))
		printf("Look at: the %s\n", doc_text(diagnosis, "look_at"));
	if (doc_get(diagnosis, "next_step"))
		printf("Next step: %s\n", doc_text(diagnosis, "next_step"));
}
