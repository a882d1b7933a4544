/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rails as an administrator writes them, on the command line or in the rails file.
 * A way is a JSON object with "server", "address" and perhaps "from": numeric
 * addresses, each in its one canonical spelling.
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
};

/* These two return an empty phrase, or what is wrong. */

/* Appends a way for each address of the server. What is not given is left out. */
struct phrase ways_resolve(struct json_object *ways, struct way_words words);
/* Adds to @ways what is new in @words, if that makes rails within the module's limits. */
struct phrase ways_declare(struct json_object *ways, struct way_words words);

/* Reports every bad line, and exits if there is one. */
struct json_object *ways_read_file(const char *path);

/* For a record of the module's, which spells a scope differently. */
void way_make_canonical(struct json_object *way);
/* Does @way have all that @pattern has? */
bool way_matches(struct json_object *way, struct json_object *pattern);
bool ways_contain(struct json_object *ways, struct json_object *way);

#endif
