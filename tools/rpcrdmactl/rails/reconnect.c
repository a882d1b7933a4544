// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl reconnect: has a server's connections move or renew, and waits until they have.
 */
#include <unistd.h>

#include "base/deadline.h"
#include "rails.h"
#include "reconnect.h"

#define PATIENCE_S	20
#define POLL_US		50000

static struct json_object *read_rails_of(struct json_object *specs)
{
	struct json_object *ours = doc_new_list();
	struct json_object *rails = rails_require(""), *rail, *spec;

	doc_for_each(rail, rails) {
		doc_for_each(spec, specs) {
			if (!text_is(doc_text(rail, "server"), doc_text(spec, "server")))
				continue;
			json_object_array_add(ours, json_object_get(rail));
			break;
		}
	}
	json_object_put(rails);
	return ours;
}

static int64_t total(struct json_object *rails, const char *key, bool pinned_only)
{
	struct json_object *rail;
	int64_t sum = 0;

	doc_for_each(rail, rails)
		if (!pinned_only || doc_number(rail, "pinned"))
			sum += doc_number(rail, key);
	return sum;
}

/* Returns false if @spec names none of @rails. */
static bool give_order(struct json_object *rails, struct json_object *spec)
{
	struct json_object *rail;

	doc_for_each(rail, rails) {
		if (spec_matches(rail, spec) && spec_is_tcp(rail) == spec_is_tcp(spec)) {
			rails_command("reconnect", doc_get(spec, "address") ? rail : spec);
			return true;
		}
	}
	return false;
}

static struct json_object *await_moves(struct json_object *specs, int64_t deadline)
{
	for (;;) {
		struct json_object *rails = read_rails_of(specs);

		if (!total(rails, "moving", false) || !deadline_left_ms(deadline))
			return rails;
		json_object_put(rails);
		usleep(POLL_US);
	}
}

int reconnect_run(const struct options *options)
{
	struct json_object *specs = doc_new_list(), *doc = doc_new(), *rails, *spec;
	struct phrase complaint = specs_resolve(specs, spec_words_of(options));
	bool ordered = false, healthy;
	int64_t before, after;

	if ((options->from || options->tcp) && !options->alternate)
		fail(EXIT_USAGE, "--%s needs --to", options->tcp ? "tcp" : "from");
	if (*complaint.text)
		fail(EXIT_USAGE, "%s", complaint.text);
	rails = read_rails_of(specs);
	if (!json_object_array_length(rails))
		fail(EXIT_PROBLEM, "%s is not mounted over RDMA; name it by the mount's address",
		     text_escape(options->operand).text);
	before = total(rails, "connections", false);
	doc_for_each(spec, specs)
		ordered |= give_order(rails, spec);
	if (!ordered)
		fail(EXIT_PROBLEM, "%s has no such rail; see 'rpcrdmactl rail list'",
		     text_escape(options->operand).text);
	json_object_put(rails);

	rails = await_moves(specs, deadline_in((options->timeout_s ?: PATIENCE_S) * 1000));
	after = total(rails, "connections", options->alternate);
	healthy = after >= before && !total(rails, "moving", false) && !total(rails, "stayed", false);
	json_object_object_add(doc, "rails", rails);
	if (!healthy)
		doc_set_text(doc, "warning",
			     "Not every connection is where it should be. 'rpcrdmactl history' says why.");
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, rails_print);
	json_object_put(specs);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}
