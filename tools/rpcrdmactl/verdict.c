// SPDX-License-Identifier: GPL-2.0
/*
 * A story as explain tells it.
 */
#include "story.h"

static const char unrecorded_step[] =
	"Look at the other side's log or trace for the same moment. With the in-tree module an unmount or an idle close looks like this too; xprtrdma and svcrdma log the cause of each real loss.";

static struct phrase error_text(int error)
{
	const char *name = error < 0 && error > INT32_MIN ? strerrorname_np(-error) : NULL;

	return text_format("error %d%s%s", error, name ? ", " : "", name ?: "");
}

/* Such as "LOC_PROT_ERR on Send, WRITE call, XID 0x1a2b3c4d, QP 18". */
static struct phrase details(const struct clue *clue)
{
	struct phrase words = {}, none = {};

	if (*clue->cause)
		text_append(&words, ", %s%s%s", clue->cause, clue->operation ? " on " : "",
			    rpcrdma_operation_name(clue->operation));
	if (*clue->procedure)
		text_append(&words, ", %s call", clue->procedure);
	if (clue->xid)
		text_append(&words, ", XID 0x%08x", clue->xid);
	if (clue->qp)
		text_append(&words, clue->from_cqe ? ", QP 0x%x" : ", QP %u", clue->qp);
	if (clue->error)
		text_append(&words, ", %s", error_text(clue->error).text);
	return *words.text ? text_format("%s", words.text + 2) : none;
}

static void set_origin(struct json_object *doc, const struct scene *scene)
{
	doc_set_text(doc, "time", stamp_time(&scene->stamp).text);
	doc_set_text(doc, "host", scene->stamp.host);
	doc_set_text(doc, "side", side_name(scene->clue.side));
	doc_set_text(doc, "peer", scene->clue.peer);
}

static void add_scene(struct json_object *timeline, const struct scene *scene)
{
	struct json_object *entry = doc_append_object(timeline);
	const struct clue *clue = &scene->clue;
	struct phrase message = text_format("%s", clue->what), more = details(clue);

	if (clue->events)
		text_append(&message, " (%u event%s, %u lost connection%s%s)", clue->events,
			    text_plural(clue->events), clue->losses, text_plural(clue->losses),
			    clue->recovered ? ", now connected" : "");
	if (*more.text)
		text_append(&message, ": %s", more.text);
	set_origin(entry, scene);
	doc_set_text(entry, "cause", clue->cause);
	doc_set_text(entry, "message", message.text);
	doc_set_number(entry, "count", scene->count);
}

static void add_timeline(struct json_object *doc, const struct story *story)
{
	struct json_object *timeline = doc_add_list(doc, "timeline");
	u64 omitted = story->scenes - min(story->scenes, STORY_HEAD + STORY_TAIL);

	for (u64 number = 0; number < story->scenes; number++) {
		if (number == STORY_HEAD)
			number += omitted;
		add_scene(timeline, story_scene(story, number));
	}
	doc_set_number(doc, "timeline_omitted", omitted);
}

static void add_outage(struct json_object *outages, const struct outage *outage)
{
	struct json_object *entry = doc_append_object(outages);
	int64_t ms = outage->stated_ms ?: stamp_ms_between(&outage->start.stamp, &outage->end);

	set_origin(entry, &outage->start);
	doc_set_text(entry, "cause", outage->start.clue.cause);
	if (outage->start.clue.error)
		doc_set_number(entry, "error", outage->start.clue.error);
	doc_set_flag(entry, "lost", !outage->start.clue.attempt);
	doc_set_flag(entry, "recovered", outage->recovered);
	if (outage->recovered && ms >= 0)
		doc_set_thousandths(entry, "seconds", ms);
}

static void add_outages(struct json_object *doc, const struct story *story)
{
	struct json_object *outages = doc_add_list(doc, "outages");
	u64 ended = min(story->ended_count, STORY_OUTAGES);
	unsigned int open = min(story->open_count, STORY_OUTAGES);

	for (u64 i = 0; i < ended; i++)
		add_outage(outages, &story->ended[i]);
	for (unsigned int i = 0; i < open; i++)
		add_outage(outages, &story->open[i]);
	doc_set_number(doc, "outages_omitted",
		       story->ended_count - ended + story->open_count - open);
}

static void add_first_cause(struct json_object *doc, const struct story *story)
{
	struct json_object *first = doc_add_object(doc, "first_cause");
	const struct clue *clue = &story->first.clue;
	struct advice advice = advice_for(clue->cause, clue->operation, clue->side);
	struct json_object *others = doc_add_list(doc, "other_causes");

	doc_set_text(first, "cause", clue->cause);
	doc_set_text(first, "meaning", cause_words(clue->cause));
	doc_set_text(first, "message", details(clue).text);
	set_origin(first, &story->first);
	doc_set_text(first, "operation", rpcrdma_operation_name(clue->operation));
	doc_set_text(first, "procedure", clue->procedure);
	if (clue->xid)
		doc_set_text(first, "xid", text_format("0x%08x", clue->xid).text);
	if (clue->qp)
		doc_set_number(first, "qp", clue->qp);
	if (clue->error)
		doc_set_number(first, "error", clue->error);
	if (clue->from_cqe) {
		doc_set_number(first, "syndrome", clue->syndrome);
		doc_set_number(first, "vendor_syndrome", clue->vendor_syndrome);
		doc_set_number(first, "opcode", clue->opcode);
	}
	for (int i = 0; i < STORY_CAUSES && *story->causes[i]; i++)
		if (!text_is(story->causes[i], clue->cause))
			json_object_array_add(others, json_object_new_string(story->causes[i]));
	doc_set_text(doc, "look_at", advice.look_at);
	doc_set_text(doc, "next_step", advice.next_step.text);
}

struct json_object *verdict_of(const struct story *story)
{
	struct json_object *doc = doc_new();
	bool troubled = story->troubled || story->flushed;

	doc_set_flag(doc, "healthy", !troubled);
	add_timeline(doc, story);
	add_outages(doc, story);
	if (*story->first.clue.cause) {
		add_first_cause(doc, story);
	} else if (story->next_step) {
		doc_set_text(doc, "look_at", side_name(story->next_step_side));
		doc_set_text(doc, "next_step", story->next_step);
	} else if (troubled) {
		doc_set_text(doc, "next_step", unrecorded_step);
	}
	return doc;
}

static void print_timeline(struct json_object *verdict)
{
	struct json_object *entry;
	unsigned int printed = 0;

	puts("Timeline:");
	doc_for_each(entry, doc_get(verdict, "timeline")) {
		if (printed++ == STORY_HEAD && doc_number(verdict, "timeline_omitted"))
			printf("  ... %s more ...\n", doc_text(verdict, "timeline_omitted"));
		if (doc_get(entry, "time"))
			printf("  %s", doc_text(entry, "time"));
		if (doc_get(entry, "host"))
			printf("  %s", doc_text(entry, "host"));
		printf("  %s", doc_text_or(entry, "side", "adapter"));
		if (doc_get(entry, "peer"))
			printf(", peer %s", doc_text(entry, "peer"));
		printf(": %s", doc_text(entry, "message"));
		if (doc_number(entry, "count") > 1)
			printf(" (%s times)", doc_text(entry, "count"));
		putchar('\n');
	}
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

static void print_first_cause(struct json_object *first, struct json_object *others)
{
	struct json_object *other;
	const char *separator = "Also seen: ";

	printf("First cause: %s (%s)\n", doc_text(first, "message"), doc_text(first, "meaning"));
	if (doc_get(first, "syndrome"))
		printf("mlx5 error CQE: syndrome 0x%02x, vendor syndrome 0x%02x, opcode 0x%02x\n",
		       (u8)doc_number(first, "syndrome"), (u8)doc_number(first, "vendor_syndrome"),
		       (u8)doc_number(first, "opcode"));
	doc_for_each(other, others) {
		printf("%s%s", separator, json_object_get_string(other));
		separator = ", ";
	}
	if (json_object_array_length(others))
		putchar('\n');
}

void verdict_print(struct json_object *verdict)
{
	struct json_object *outage;

	if (!doc_length(verdict, "timeline")) {
		puts("Found nothing about NFS over RDMA in this input.");
		return;
	}
	print_timeline(verdict);
	doc_for_each(outage, doc_get(verdict, "outages"))
		print_outage(outage);
	if (doc_number(verdict, "outages_omitted"))
		printf("Further outages: %s\n", doc_text(verdict, "outages_omitted"));
	if (doc_get(verdict, "first_cause"))
		print_first_cause(doc_get(verdict, "first_cause"),
				  doc_get(verdict, "other_causes"));
	else if (doc_number(verdict, "healthy"))
		puts("Found no fault in this input.");
	else if (!doc_get(verdict, "look_at"))
		puts("First cause: not recorded in this input, which holds only its consequences.");
	if (doc_get(verdict, "look_at"))
		printf("Look at: the %s\n", doc_text(verdict, "look_at"));
	if (doc_get(verdict, "next_step"))
		printf("Next step: %s\n", doc_text(verdict, "next_step"));
}
