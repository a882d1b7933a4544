// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl rail: declares, withdraws and lists other addresses of a server.
 */
#include <err.h>

#include "rails.h"

static const char reply_cache_warning[] =
	"Warning: the reply cache of NFSv3 and v4.0 goes by the client's address. After a\n"
	"failover to a new source address, a call that was in flight can run twice.\n"
	"NFSv4.1 and later are safe. The server must export to every source address.";

/* Takes over @rails. */
static int show(const struct options *options, struct json_object *rails, bool healthy, bool warn)
{
	struct json_object *doc = doc_new();

	json_object_object_add(doc, "rails", rails);
	if (warn && json_object_array_length(rails))
		doc_set_text(doc, "warning", reply_cache_warning);
	doc_set_flag(doc, "healthy", healthy);
	doc_finish(doc, options->json, rails_print);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}

static struct json_object *read_alternates(void)
{
	struct json_object *alternates = doc_new_list();
	struct json_object *rails = rails_require(""), *rail;

	doc_for_each(rail, rails)
		if (doc_number(rail, "rail"))
			json_object_array_add(alternates, json_object_get(rail));
	json_object_put(rails);
	return alternates;
}

static void command_each(const char *command, struct json_object *ways, struct json_object *except)
{
	struct json_object *way;

	doc_for_each(way, ways)
		if (!ways_contain(except, way))
			rails_command(command, way);
}

/* Rails that stay are left alone, with their health and their connections. */
static void change_to(struct json_object *wanted)
{
	struct json_object *present = read_alternates();

	command_each("del", present, wanted);
	command_each("add", wanted, present);
	json_object_put(present);
}

static struct way_words words_of(const struct options *options)
{
	return (struct way_words){ options->operand, options->alternate, options->from };
}

static void require(struct phrase complaint)
{
	if (*complaint.text)
		errx(EXIT_USAGE, "%s", complaint.text);
}

int rail_add_run(const struct options *options)
{
	struct json_object *added = doc_new_list(), *present, *wanted;

	require(ways_declare(added, words_of(options)));
	present = read_alternates();
	wanted = read_alternates();
	require(ways_declare(wanted, words_of(options)));
	command_each("add", wanted, present);
	json_object_put(added);
	json_object_put(present);
	json_object_put(wanted);
	return show(options, rails_read_declared(""), true, true);
}

int rail_del_run(const struct options *options)
{
	struct json_object *patterns = doc_new_list(), *pattern, *present, *rail;
	bool found = false;

	if (options->from && !options->alternate)
		errx(EXIT_USAGE, "--from needs an ALTERNATE");
	require(ways_resolve(patterns, words_of(options)));
	present = read_alternates();
	doc_for_each(rail, present) {
		doc_for_each(pattern, patterns) {
			if (!way_matches(rail, pattern))
				continue;
			rails_command("del", rail);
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
	struct json_object *wanted = ways_read_file(options->operand ?: RAILS_FILE);

	if (options->dry_run)
		return show(options, wanted, true, true);
	change_to(wanted);
	json_object_put(wanted);
	return show(options, rails_read_declared(""), true, true);
}
