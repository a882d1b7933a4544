// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/table.h"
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
		errx(EXIT_PROBLEM, "the in-tree rpcrdma module is loaded, and has no rails");
	if (!rails)
		errx(EXIT_PROBLEM, "xprtrdma is not loaded; run 'modprobe xprtrdma'");
	return rails;
}

/* The module lists a server's rails together, from number 0 up. */
struct json_object *rails_read_declared(const char *root)
{
	struct json_object *declared = doc_new_list(), *rails = rails_read(root);

	for (size_t i = 0; rails && i < json_object_array_length(rails); i++) {
		struct json_object *rail = json_object_array_get_idx(rails, i);

		if (doc_number(rail, "rail") || spec_is_unsafe(rail) ||
		    doc_number(json_object_array_get_idx(rails, i + 1), "rail"))
			json_object_array_add(declared, json_object_get(rail));
	}
	json_object_put(rails);
	return declared;
}

static struct phrase command_line(const char *command, struct json_object *spec)
{
	struct phrase line = text_format("%s %s %s %s", command, doc_text(spec, "server"),
					 doc_text_or(spec, "address", ""),
					 doc_text_or(spec, "from", ""));

	if (text_is(command, "add") && spec_is_unsafe(spec))
		text_append(&line, "%sunsafe-resend", doc_get(spec, "from") ? " " : "");
	return line;
}

bool rails_try_command(const char *command, struct json_object *spec)
{
	struct phrase line = command_line(command, spec);
	int file = open(CONTROL, O_WRONLY | O_CLOEXEC);
	/* EEXIST: someone else has just added the same. */
	bool taken = file >= 0 && (write(file, line.text, strlen(line.text)) >= 0 || errno == EEXIST);

	if (file >= 0)
		close(file);
	return taken;
}

void rails_command(const char *command, struct json_object *spec)
{
	if (rails_try_command(command, spec))
		return;
	if (errno == EACCES || errno == EPERM)
		errx(EXIT_PROBLEM, "only an administrator of this network namespace may do that");
	if (errno == EHOSTDOWN)
		errx(EXIT_PROBLEM, "the rail to %s is down", doc_text(spec, "address"));
	err(EXIT_PROBLEM, "%s refused '%s'", CONTROL, command_line(command, spec).text);
}

static struct phrase show_health(struct json_object *rail, const char *key)
{
	return text_format("%s%s", doc_text(rail, key), doc_number(rail, "pinned") ? ",pinned" : "");
}

static struct phrase show_resend(struct json_object *rail, const char *key)
{
	return text_format("%s", doc_number(rail, key) ? "unsafe-resend" : "-");
}

void rails_print(struct json_object *doc)
{
	static const struct column columns[] = {
		{ "SERVER", "server", NULL },
		{ "RAIL", "rail", NULL },
		{ "ADDRESS", "address", NULL },
		{ "FROM", "from", NULL },
		{ "HEALTH", "health", show_health },
		{ "AGE", "health_ms", table_duration },
		{ "TRIED", "tried_ms", table_duration },
		{ "FALLS", "falls", NULL },
		{ "CONNECTIONS", "connections", NULL },
		{ "OPTIONS", "unsafe_resend", show_resend },
	};

	if (doc_length(doc, "rails"))
		table_print(columns, ARRAY_SIZE(columns), doc_get(doc, "rails"));
	else
		puts("No rails.");
	if (doc_get(doc, "warning"))
		printf("\n%s\n", doc_text(doc, "warning"));
}
