// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <unistd.h>

#include "base/deadline.h"
#include "connections.h"
#include "load.h"
#include "rails/specs.h"

#define RECONNECTS	5
/* A break that finds no call in flight proves little, and is made again. */
#define MOST_BREAKS	20
/* The module backs off from connections that do not last. */
#define LIFETIME_MS	1000
#define POLL_US		20000
/* On iWARP a probe completes without the peer, whose refusal comes later. */
#define REFUSAL_MS	1000

static int64_t total(const struct run *run, const char *file, const char *key)
{
	struct json_object *records = run_records(run, file), *record;
	int64_t sum = 0;

	doc_for_each(record, records)
		sum += doc_number(record, key);
	json_object_put(records);
	return sum;
}

/* Is any connection of @before still open and, if @key is given, no further in that count? */
static bool is_unchanged(const struct run *run, struct json_object *before, const char *key)
{
	struct json_object *links = run_records(run, "status"), *link, *old;
	bool unchanged = false;

	doc_for_each(link, links)
		doc_for_each(old, before)
			unchanged |= doc_get(link, "credits") && doc_get(old, "credits") &&
				     doc_number(link, "conn") == doc_number(old, "conn") &&
				     (!key || doc_number(link, key) == doc_number(old, key));
	json_object_put(links);
	return unchanged;
}

/* Gives a command, and waits until it has had its effect on each open connection. */
static struct phrase ask(struct run *run, const char *command, const char *key)
{
	struct json_object *before = run_records(run, "status");
	struct phrase refusal = run_command(run, command, NULL);

	while (!*refusal.text && is_unchanged(run, before, key))
		usleep(POLL_US);
	json_object_put(before);
	return refusal;
}

bool connections_check_probe(struct run *run)
{
	struct phrase failure = {};

	if (!total(run, "status", "probes_refused")) {
		failure = ask(run, "probe", "probes");
		usleep(REFUSAL_MS * 1000);
	}
	if (!*failure.text)
		failure = test_file_verify(&run->file, (struct io){ .size = 1 });
	if (*failure.text)
		return run_fail(run, failure);
	if (total(run, "status", "probes_refused"))
		return run_fail(run, text_format("the server's adapter refuses the probe, a zero-length RDMA Write. The mount works, but is slow to notice a dead path"));
	return run_pass(run, text_format("the server's adapter acknowledged it"));
}

static int64_t count_resent_calls(const struct run *run)
{
	struct json_object *events = run_events(run), *event;
	int64_t calls = 0;

	doc_for_each(event, events)
		if (text_is(doc_text(event, "event"), "lost"))
			calls += doc_number(event, "calls");
	json_object_put(events);
	return calls;
}

bool connections_check_reconnects(struct run *run)
{
	struct phrase refusal = {}, failure;
	int breaks = 0, done = 0;
	int64_t resent = 0;
	struct load load;

	load_start(&load, &run->file, LOAD_VERIFIES);
	while (load_await_round(&load) && done < RECONNECTS && breaks < MOST_BREAKS && !*refusal.text) {
		int64_t before = count_resent_calls(run), more;

		run_progress(run, "%d of %d", done + 1, RECONNECTS);
		usleep(LIFETIME_MS * 1000);
		refusal = ask(run, "drop", NULL);
		more = max(count_resent_calls(run) - before, (int64_t)0);
		breaks++;
		done += !!more;
		resent += more;
	}
	failure = load_stop(&load);
	if (*failure.text || *refusal.text)
		return run_fail(run, *failure.text ? failure : refusal);
	if (!done)
		return run_fail(run, text_format("none of %d breaks found a call in flight", breaks));
	doc_set_number(run_step(run), "resent", resent);
	doc_set_number(run_step(run), "longest_ms", load.longest_us / 1000);
	return run_pass(run, text_format("%d under load, with %s calls resent; the slowest write and read took %s ms",
					 done, doc_text(run_step(run), "resent"),
					 doc_text(run_step(run), "longest_ms")));
}

static bool is_only_rail_in_use(const struct run *run, int64_t number)
{
	struct json_object *rails = run_records(run, "rails"), *rail;
	bool is_only = true;

	doc_for_each(rail, rails)
		is_only &= (doc_number(rail, "rail") == number) == !!doc_number(rail, "connections");
	json_object_put(rails);
	return is_only;
}

static struct phrase try_rail(struct run *run, struct json_object *rail, struct load *load)
{
	struct phrase failure = run_command(run, "reconnect", rail);

	if (*failure.text)
		return failure;
	while (total(run, "rails", "moving"))
		usleep(POLL_US);
	if (load_await_round(load) && !is_only_rail_in_use(run, doc_number(rail, "rail")))
		return text_format("the connections could not move to it");
	return failure;
}

bool connections_check_rails(struct run *run)
{
	struct json_object *rails = run_records(run, "rails"), *rail;
	size_t count = json_object_array_length(rails);
	struct phrase failures = {}, failure;
	struct load load;

	if (count < 2) {
		json_object_put(rails);
		return run_pass(run, text_format("there is only the mount's own address"));
	}
	load_start(&load, &run->file, LOAD_VERIFIES);
	doc_for_each(rail, rails) {
		run_progress(run, "%s", doc_text(rail, "address"));
		failure = try_rail(run, rail, &load);
		if (*failure.text)
			text_append(&failures, "%sthe rail to %s: %s", *failures.text ? "; " : "",
				    spec_way(rail).text, failure.text);
	}
	json_object_put(rails);
	failure = load_stop(&load);
	if (*failure.text || *failures.text)
		return run_fail(run, *failure.text ? failure : failures);
	return run_pass(run, text_format("each of the %zu carried verified I/O", count));
}

void connections_restore_pin(struct run *run)
{
	struct json_object *rails = run_records(run, "rails"), *rail, *wanted = NULL;
	const char *before = doc_text(doc_get(run->doc, "mount"), "pinned_rail"), *now = NULL;
	struct phrase refusal = {};

	doc_for_each(rail, rails) {
		if (doc_number(rail, "pinned"))
			now = doc_text(rail, "rail");
		if (text_is(doc_text(rail, "rail"), before))
			wanted = rail;
	}
	if (now && !text_is(now, before))
		refusal = run_command(run, "reconnect", wanted);
	if (*refusal.text) {
		warnx("cannot pin rail %s again: %s", before ?: "none", refusal.text);
		run_command(run, "reconnect", NULL);
	}
	json_object_put(rails);
}
