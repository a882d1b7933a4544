// SPDX-License-Identifier: GPL-2.0
#include "causes/advice.h"
#include "reports/history.h"
#include "verdict.h"

#define MAX_FAULTS 8

/*
 * Our own reconnects are none, nor is what follows from one: it is so quick that it has to ask
 * twice, or another server drops a resent call whose original still runs.
 */
static bool is_fault(struct json_object *event)
{
	struct rpcrdma_cause cause;

	if (!doc_get(event, "cause") || text_is(doc_text(event, "event"), "closed"))
		return false;
	return !cause_find(doc_text(event, "cause"), &cause) ||
	       !(rpcrdma_cause_is_move(&cause) || cause.reason == RPCRDMA_CAUSE_STALE_CONNECTION ||
		 cause.reason == RPCRDMA_CAUSE_RESEND_IGNORED);
}

static void add_faults(struct run *run)
{
	struct json_object *faults = doc_add_list(run->doc, "faults"), *events = run_events(run), *event;

	doc_for_each(event, events) {
		const char *cause = doc_text(event, "cause");
		struct json_object *fault;

		if (!is_fault(event) || json_object_array_length(faults) == MAX_FAULTS)
			continue;
		fault = doc_append_object(faults);
		doc_set_text(fault, "cause", cause);
		doc_set_text(fault, "summary", text_format("%s: %s", doc_text_or(event, "peer", "-"),
							   history_words(event).text).text);
		doc_set_text(fault, "remedy",
			     advice_for(cause, operation_find(doc_text_or(event, "operation", "")),
					SIDE_CLIENT).next_step.text);
	}
	json_object_put(events);
}

bool verdict_reach(struct run *run)
{
	bool has_failed, is_complete = true;
	struct json_object *step;

	add_faults(run);
	has_failed = doc_length(run->doc, "faults");
	doc_for_each(step, doc_get(run->doc, "steps")) {
		has_failed |= text_is(doc_text(step, "result"), "failed");
		is_complete &= text_is(doc_text(step, "result"), "passed");
	}
	doc_set_text(run->doc, "verdict", has_failed ? "failed" : is_complete ? "passed" : "incomplete");
	doc_set_flag(run->doc, "healthy", !has_failed && is_complete);
	return !has_failed && is_complete;
}

static void print_adapter(struct json_object *adapter)
{
	static const char *const keys[] = { "driver", "model", "board", "pci_id", "link", "rate", "state" };

	printf("Adapter:   %s", doc_text(adapter, "name"));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (doc_get(adapter, keys[i]))
			printf(", %s", doc_text(adapter, keys[i]));
	printf("\nFirmware:  %s\n", doc_text_or(adapter, "firmware", "none"));
}

void verdict_print(struct json_object *doc)
{
	struct json_object *item;

	printf("Report of rpcrdmactl selftest %s\n\n", doc_text(doc, "tool"));
	printf("System:    %s\n", doc_text_or(doc, "system", "unknown"));
	printf("Kernel:    %s\n", doc_text(doc, "kernel"));
	printf("Stack:     %s\n", doc_text(doc, "stack"));
	printf("Transport: %s\n", doc_text(doc, "transport"));
	doc_for_each(item, doc_get(doc, "adapters"))
		print_adapter(item);
	printf("Mount:     %s\n\n", doc_text_or(doc_get(doc, "mount"), "options", "unknown"));
	doc_for_each(item, doc_get(doc, "steps"))
		printf("%-10s %-7s %s\n", doc_text(item, "step"), doc_text(item, "result"),
		       doc_text(item, "summary"));
	doc_for_each(item, doc_get(doc, "faults"))
		printf("\nFault: %s\n    %s\n", doc_text(item, "summary"), doc_text(item, "remedy"));
	if (text_is(doc_text(doc, "verdict"), "incomplete"))
		puts("\nThe self-test is incomplete: nothing failed, but steps were skipped.");
	else
		printf("\nThe self-test has %s.\n", doc_text(doc, "verdict"));
}
