// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl rail: declares, withdraws and lists other addresses of a server.
 */
#include <unistd.h>

#include "base/deadline.h"
#include "rail.h"
#include "rails.h"
#include "specs_file.h"

#define PROOF_MS	8000
#define POLL_US		100000
#define EXPORT_TO_ALL "The server must export to every source address."

static const char waiting_notice[] =
	"Unless the server runs svcrdma, an unanswered NFSv3 or v4.0 call that changes something\n"
	"is resent only from its first source address, and waits for a rail with that.\n"
	EXPORT_TO_ALL;

static const char tcp_notice[] =
	"On NFSv3 and v4.0, an unanswered call that changes something waits for RDMA while all\n"
	"others move to TCP, with any server. --unsafe-resend lets it move too, at a risk.\n"
	EXPORT_TO_ALL;

static const char evidence_notice[] =
	"Without an NFSv4.1 session there is only evidence that this is the same server: each\n"
	"mount's root has the same attributes and access there.";

static const char pending_notice[] =
	"A rail whose proof is pending gets no calls until it has answered for each mount.";

static const char unsafe_warning[] =
	"Warning: with unsafe-resend and TCP or a server other than svcrdma, an unanswered NFSv3 or\n"
	"v4.0 call is resent by another way while the original may still run. It can\n"
	"undo a later write, truncation, removal or rename that was acknowledged, or\n"
	"run twice and report a false error. " EXPORT_TO_ALL;

static bool any_has(struct json_object *rails, const char *key, const char *value)
{
	struct json_object *rail;

	doc_for_each(rail, rails)
		if (value ? text_is(doc_text(rail, key), value) : doc_number(rail, key))
			return true;
	return false;
}

static struct phrase warning_for(struct json_object *rails, bool added)
{
	struct phrase warning = {};

	if (any_has(rails, "unsafe_resend", NULL))
		text_append(&warning, "%s", unsafe_warning);
	else if (added && json_object_array_length(rails))
		text_append(&warning, "%s", any_has(rails, "tcp_port", NULL) ? tcp_notice :
									       waiting_notice);
	if (added && any_has(rails, "proof", "pending"))
		text_append(&warning, "\n%s", pending_notice);
	else if (added && any_has(rails, "proof", "evidence"))
		text_append(&warning, "\n%s", evidence_notice);
	return warning;
}

/* Takes over @rails. */
static int show(const struct options *options, struct json_object *rails, bool healthy, bool added)
{
	struct json_object *doc = doc_new();

	json_object_object_add(doc, "rails", rails);
	doc_set_text(doc, "warning", warning_for(rails, added).text);
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, rails_print);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}

/* The alternates, and each rail 0 that has options. Takes over @rails. */
static struct json_object *keep_declared(struct json_object *rails)
{
	struct json_object *declared = doc_new_list(), *rail;

	doc_for_each(rail, rails)
		if (spec_is_declared(rail))
			json_object_array_add(declared, json_object_get(rail));
	json_object_put(rails);
	return declared;
}

/*
 * Rails that stay as they are get no command, and keep their health and their connections.
 * One that has failed its proof is checked again.
 */
static void establish(struct json_object *specs, struct json_object *present)
{
	struct json_object *spec;

	doc_for_each(spec, specs) {
		struct json_object *rail = specs_find(present, spec);

		if (rail ? !spec_has_options_of(rail, spec) || rail_is(rail, "wrong") :
			   spec_is_declared(spec))
			rails_command("add", spec);
	}
}

static void make_safe(struct json_object *rail)
{
	json_object_object_del(rail, "unsafe_resend");
	rails_command("add", rail);
}

static void withdraw(struct json_object *rail)
{
	if (!spec_is_own(rail)) {
		rails_command("del", rail);
		return;
	}
	json_object_object_del(rail, "backup");
	make_safe(rail);
}

/* unsafe-resend is cleared first, or waiting calls could escape to a rail that is added. */
static void change_to(struct json_object *wanted)
{
	struct json_object *present = keep_declared(rails_require("")), *rail;

	doc_for_each(rail, present) {
		struct json_object *spec = specs_find(wanted, rail);

		if (!spec)
			withdraw(rail);
		else if (spec_is_unsafe(rail) && !spec_is_unsafe(spec))
			make_safe(rail);
	}
	establish(wanted, present);
	json_object_put(present);
}

static void require(struct phrase complaint)
{
	if (*complaint.text)
		fail(EXIT_USAGE, "%s", complaint.text);
}

/* What is named replaces what is present, so rail 0 can be named to clear its options. */
static void require_fit(struct json_object *named, struct json_object *present)
{
	struct json_object *wanted = doc_new_list(), *rail;

	doc_for_each(rail, present)
		if (!specs_find(named, rail))
			json_object_array_add(wanted, json_object_get(rail));
	if (json_object_array_length(wanted) == json_object_array_length(present))
		require(specs_check_needed(named));
	require(specs_merge(wanted, named));
	json_object_put(wanted);
}

/* Only a link that is connected checks rails. A wrong one that is checked again stays that meanwhile. */
static bool awaits_proof(struct json_object *named, struct json_object *rails, bool was_wrong)
{
	struct json_object *rail, *sibling;

	doc_for_each(rail, rails) {
		if (!specs_find(named, rail) || rail_is_down(rail) ||
		    !(text_is(doc_text(rail, "proof"), "pending") || (was_wrong && rail_is(rail, "wrong"))))
			continue;
		doc_for_each(sibling, rails)
			if (doc_number(sibling, "connections") &&
			    text_is(doc_text(sibling, "server"), doc_text(rail, "server")))
				return true;
	}
	return false;
}

static bool any_is_wrong(struct json_object *named, struct json_object *rails)
{
	struct json_object *rail;

	doc_for_each(rail, rails)
		if (rail_is(rail, "wrong") && specs_find(named, rail))
			return true;
	return false;
}

static struct json_object *await_proof(struct json_object *named, bool was_wrong)
{
	int64_t deadline = deadline_in(PROOF_MS);

	for (;;) {
		struct json_object *rails = rails_read_declared("");

		if (!awaits_proof(named, rails, was_wrong) || !deadline_left_ms(deadline))
			return rails;
		json_object_put(rails);
		usleep(POLL_US);
	}
}

int rail_add_run(const struct options *options)
{
	struct json_object *named = doc_new_list(), *present, *rails;
	bool healthy;

	require(specs_resolve(named, spec_words_of(options)));
	present = keep_declared(rails_require(""));
	require_fit(named, present);
	establish(named, present);
	rails = await_proof(named, any_is_wrong(named, present));
	healthy = !any_is_wrong(named, rails);
	json_object_put(named);
	json_object_put(present);
	return show(options, rails, healthy, true);
}

int rail_del_run(const struct options *options)
{
	struct json_object *patterns = doc_new_list(), *pattern, *present, *rail;
	bool found = false;

	if (options->from && !options->alternate)
		fail(EXIT_USAGE, "--from needs an ALTERNATE");
	require(specs_resolve(patterns, spec_words_of(options)));
	present = keep_declared(rails_require(""));
	doc_for_each(rail, present) {
		doc_for_each(pattern, patterns) {
			if (!spec_matches(rail, pattern) ||
			    (options->alternate && spec_is_tcp(rail) != options->tcp))
				continue;
			withdraw(rail);
			found = true;
			break;
		}
	}
	if (!found)
		fail(EXIT_PROBLEM, "%s has no such alternate; see 'rpcrdmactl rail list'",
		     text_escape(options->operand).text);
	json_object_put(patterns);
	json_object_put(present);
	return show(options, rails_read_declared(""), true, false);
}

int rail_list_run(const struct options *options)
{
	struct json_object *rails, *rail;
	bool healthy = true;

	json_object_put(rails_require(options->root));
	rails = rails_read_declared(options->root);
	doc_for_each(rail, rails)
		healthy &= !rail_is_faulty(rail) && !(spec_is_tcp(rail) && doc_number(rail, "connections"));
	return show(options, rails, healthy, false);
}

int rail_apply_run(const struct options *options)
{
	struct json_object *wanted = specs_read_file(options->operand ?: RAILS_FILE);

	if (options->dry_run)
		return show(options, wanted, true, true);
	change_to(wanted);
	json_object_put(wanted);
	return show(options, rails_read_declared(""), true, true);
}
