/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rails as an administrator writes them, on the command line or in the rails file.
 * A way is a JSON object with "server", "address" and perhaps "from": numeric
 * addresses, each in its one canonical spelling. It may also have "unsafe_resend",
 * which is no part of what identifies it.
 */
#ifndef RPCRDMACTL_WAYS_H
#define RPCRDMACTL_WAYS_H

#include "doc.h"

#define RAILS_FILE "/etc/rpcrdma/rails.conf"

/* Names or addresses. Only @server is always there. */
struct way_words {
	const char *server;
	const char *address;
	const char *from;
	bool unsafe_resend;
};

/* These return an empty phrase, or what is wrong. */

/* Appends a way for each address of the server. What is not given is left out. */
struct phrase ways_resolve(struct json_object *ways, struct way_words words);
/* Do the resolved ways in @named ask for anything that a mount does not have anyway? */
struct phrase ways_check_needed(struct json_object *named);
/* Adds to @ways what is new in @named, if that makes rails within the module's limits. */
struct phrase ways_merge(struct json_object *ways, struct json_object *named);

/* Reports every bad line, and exits if there is one. */
struct json_object *ways_read_file(const char *path);

/* For a record of the module's, which spells a scope differently. */
void way_make_canonical(struct json_object *way);
/* Does @way have all that @pattern has? */
bool way_matches(struct json_object *way, struct json_object *pattern);
/* The one of @ways that is the same rail as @way, or NULL. */
struct json_object *ways_find(struct json_object *ways, struct json_object *way);

/* Rail 0, which is always there. */
static inline bool way_is_own(struct json_object *way)
{
	return !doc_get(way, "from") && text_is(doc_text(way, "server"), doc_text(way, "address"));
}

static inline bool way_is_unsafe(struct json_object *way)
{
	return doc_number(way, "unsafe_resend");
}

/* Does it differ from what a mount has with no set-up? */
static inline bool way_is_declared(struct json_object *way)
{
	return !way_is_own(way) || way_is_unsafe(way);
}

#endif
