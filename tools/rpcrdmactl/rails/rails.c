// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "base/table.h"
#include "causes/advice.h"
#include "host/records.h"
#include "rails.h"

#define CONTROL "/proc/net/xprtrdma/rails"

struct json_object *rails_read(const char *root)
{
	struct json_object *rails = doc_new_list(), *rail;

	if (!records_read(root, SIDE_CLIENT, "rails", rails)) {
		json_object_put(rails);
		return NULL;
	}
	doc_for_each(rail, rails) {
		json_object_object_del(rail, "side");
		spec_make_canonical(rail);
	}
	return rails;
}

struct json_object *rails_require(const char *root)
{
	struct json_object *rails = rails_read(root);

	if (!rails && records_in_tree_loaded(root))
		fail(EXIT_PROBLEM, "the in-tree rpcrdma module is loaded, and has no rails");
	if (!rails)
		fail(EXIT_PROBLEM, "xprtrdma is not loaded; run 'modprobe xprtrdma'");
	return rails;
}

/* The module lists a server's rails together, from number 0 up. */
struct json_object *rails_read_declared(const char *root)
{
	struct json_object *declared = doc_new_list(), *rails = rails_read(root);

	for (size_t i = 0; rails && i < json_object_array_length(rails); i++) {
		struct json_object *rail = json_object_array_get_idx(rails, i);

		if (doc_number(rail, "rail") || spec_is_declared(rail) || rail_is_avoided(rail) ||
		    doc_number(json_object_array_get_idx(rails, i + 1), "rail"))
			json_object_array_add(declared, json_object_get(rail));
	}
	json_object_put(rails);
	return declared;
}

static struct phrase command_line(const char *command, struct json_object *spec)
{
	struct phrase line = text_format("%s %s %s%s%s", command, doc_text(spec, "server"),
					 doc_text_or(spec, "address", ""), doc_get(spec, "from") ? " " : "",
					 doc_text_or(spec, "from", ""));

	if (spec_is_tcp(spec))
		text_append(&line, " tcp=%s", doc_text(spec, "tcp_port"));
	if (text_is(command, "add"))
		text_append(&line, "%s%s", spec_is_backup(spec) ? " backup" : "",
			    spec_is_unsafe(spec) ? " unsafe-resend" : "");
	return line;
}

/* EEXIST: someone else has just added the same. */
bool rails_try_command(const char *command, struct json_object *spec)
{
	return records_command(SIDE_CLIENT, "rails", command_line(command, spec).text) ||
	       errno == EEXIST;
}

void rails_command(const char *command, struct json_object *spec)
{
	if (rails_try_command(command, spec))
		return;
	if (errno == EACCES || errno == EPERM)
		fail(EXIT_PROBLEM, "only an administrator of this network namespace may do that");
	if (errno == EHOSTDOWN)
		fail(EXIT_PROBLEM, "the rail to %s is %s", spec_way(spec).text,
		     doc_text_or(spec, "health", "down"));
	fail_errno(EXIT_PROBLEM, "%s refused '%s'", CONTROL, command_line(command, spec).text);
}

static struct phrase show_health(struct json_object *rail, const char *key)
{
	return text_format("%s%s", doc_text(rail, key), doc_number(rail, "pinned") ? ",pinned" : "");
}

static struct phrase show_options(struct json_object *rail, const char *key)
{
	struct phrase words = {};

	(void)key;
	if (spec_is_tcp(rail))
		text_append(&words, ",tcp:%s", doc_text(rail, "tcp_port"));
	text_append(&words, "%s%s%s", doc_number(rail, "automatic") ? ",automatic" : "",
		    spec_is_backup(rail) ? ",backup" : "", spec_is_unsafe(rail) ? ",unsafe-resend" : "");
	return text_format("%s", *words.text ? words.text + 1 : "-");
}

struct phrase rail_trouble(struct json_object *rail)
{
	const char *health = doc_text_or(rail, "health", "-"), *cause = doc_text(rail, "cause");
	struct phrase trouble = text_format("The way to %s, rail %s of %s, has been %s for %s",
					    spec_way(rail).text, doc_text_or(rail, "rail", "-"),
					    doc_text_or(rail, "server", "-"),
					    cause ? "held back" : health,
					    text_duration(doc_number(rail, "health_ms")).text);

	if (cause)
		text_append(&trouble, ": %s (%s)", cause, cause_words(cause));
	else if (text_is(health, "slow"))
		text_append(&trouble, ": a ping takes %s ms", doc_text_or(rail, "round_trip_ms", "-"));
	text_append(&trouble, ".");
	return trouble;
}

void rails_print(struct json_object *doc)
{
	static const struct column columns[] = {
		{ "SERVER", "server", NULL },
		{ "RAIL", "rail", NULL },
		{ "ADDRESS", "address", NULL },
		{ "FROM", "from", NULL },
		{ "HEALTH", "health", show_health },
		{ "PROOF", "proof", NULL },
		{ "AGE", "health_ms", table_duration },
		{ "TRIED", "tried_ms", table_duration },
		{ "PING", "round_trip_ms", table_duration },
		{ "FALLS", "falls", NULL },
		{ "CONNECTIONS", "connections", NULL },
		{ "OPTIONS", "server", show_options },
	};
	struct json_object *rail;

	if (doc_length(doc, "rails"))
		table_print(columns, ARRAY_SIZE(columns), doc_get(doc, "rails"));
	else
		puts("No rails.");
	doc_for_each(rail, doc_get(doc, "rails"))
		if (doc_get(rail, "cause"))
			printf("\n%s\n%s\n", rail_trouble(rail).text,
			       advice_for(doc_text(rail, "cause"), RPCRDMA_OP_NONE,
					  SIDE_CLIENT).next_step.text);
	if (doc_get(doc, "warning"))
		printf("\n%s\n", doc_text(doc, "warning"));
}
