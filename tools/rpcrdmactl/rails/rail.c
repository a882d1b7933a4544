// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl rail: declares, withdraws and lists other addresses of a server.
 */
#include <err.h>

#include "rail.h"
#include "rails.h"
#include "specs_file.h"

#define EXPORT_TO_ALL "The server must export to every source address."

static const char waiting_notice[] =
	"Unless the server runs svcrdma, an unanswered NFSv3 or v4.0 call that changes something\n"
	"is resent only from its first source address, and waits for a rail with that.\n"
	EXPORT_TO_ALL;

static const char unsafe_warning[] =
	"Warning: with unsafe-resend and a server other than svcrdma, an unanswered NFSv3 or v4.0\n"
	"call is resent from another source address while the original may still run. It can\n"
	"undo a later write, truncation, removal or rename that was acknowledged, or\n"
	"run twice and report a false error. " EXPORT_TO_ALL;

/* Takes over @rails. */
static int show(const struct options *options, struct json_object *rails, bool healthy, bool added)
{
	struct json_object *doc = doc_new(), *rail;

	json_object_object_add(doc, "rails", rails);
	if (added && json_object_array_length(rails))
		doc_set_text(doc, "warning", waiting_notice);
	doc_for_each(rail, rails)
		if (spec_is_unsafe(rail))
			doc_set_text(doc, "warning", unsafe_warning);
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, rails_print);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}

/* The alternates, and each rail 0 that has unsafe-resend. Takes over @rails. */
static struct json_object *keep_declared(struct json_object *rails)
{
	struct json_object *declared = doc_new_list(), *rail;

	doc_for_each(rail, rails)
		if (spec_is_declared(rail))
			json_object_array_add(declared, json_object_get(rail));
	json_object_put(rails);
	return declared;
}

/* Rails that stay as they are get no command, and keep their health and their connections. */
static void establish(struct json_object *specs, struct json_object *present)
{
	struct json_object *spec;

	doc_for_each(spec, specs) {
		struct json_object *rail = specs_find(present, spec);

		if (rail ? spec_is_unsafe(rail) != spec_is_unsafe(spec) : spec_is_declared(spec))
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
	if (spec_is_own(rail))
		make_safe(rail);
	else
		rails_command("del", rail);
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

static struct spec_words words_of(const struct options *options)
{
	return (struct spec_words){ options->operand, options->alternate, options->from,
				   options->unsafe_resend };
}

static void require(struct phrase complaint)
{
	if (*complaint.text)
		errx(EXIT_USAGE, "%s", complaint.text);
}

/* What is named replaces what is present, so rail 0 can be named to clear unsafe-resend. */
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

int rail_add_run(const struct options *options)
{
	struct json_object *named = doc_new_list(), *present;

	require(specs_resolve(named, words_of(options)));
	present = keep_declared(rails_require(""));
	require_fit(named, present);
	establish(named, present);
	json_object_put(named);
	json_object_put(present);
	return show(options, rails_read_declared(""), true, true);
}

int rail_del_run(const struct options *options)
{
	struct json_object *patterns = doc_new_list(), *pattern, *present, *rail;
	bool found = false;

	if (options->from && !options->alternate)
		errx(EXIT_USAGE, "--from needs an ALTERNATE");
	require(specs_resolve(patterns, words_of(options)));
	present = keep_declared(rails_require(""));
	doc_for_each(rail, present) {
		doc_for_each(pattern, patterns) {
			if (!spec_matches(rail, pattern))
				continue;
			withdraw(rail);
			found = true;
			break;
		}
	}
	if (!found)
		errx(EXIT_PROBLEM, "%s has no such alternate; see 'rpcrdmactl rail list'",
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
		healthy &= !rail_is_down(rail);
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
