/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rails that the client module has now, in this network namespace.
 */
#ifndef RPCRDMACTL_RAILS_H
#define RPCRDMACTL_RAILS_H

#include "specs.h"

/* Every server that is mounted or has alternates. NULL if the module is not loaded. */
struct json_object *rails_read(const char *root);
/* Only the servers that have alternates or options, or are drained. Never NULL. */
struct json_object *rails_read_declared(const char *root);
/* Like rails_read(), but exits if the module is not loaded. */
struct json_object *rails_require(const char *root);

/* Gives the module a command. If it refuses, the first sets errno and the second exits. */
bool rails_try_command(const char *command, struct json_object *spec);
void rails_command(const char *command, struct json_object *spec);
void rails_print(struct json_object *doc);
/* A sentence on a rail that is down or avoided. */
struct phrase rail_trouble(struct json_object *rail);

static inline bool rail_is(struct json_object *rail, const char *health)
{
	return text_is(doc_text(rail, "health"), health);
}

static inline bool rail_is_down(struct json_object *rail)
{
	return rail_is(rail, "down");
}

static inline bool rail_is_avoided(struct json_object *rail)
{
	return rail_is(rail, "wrong") || rail_is(rail, "slow") || rail_is(rail, "drained");
}

/* A drain is meant. */
static inline bool rail_is_faulty(struct json_object *rail)
{
	return rail_is_down(rail) || rail_is(rail, "wrong") || rail_is(rail, "slow");
}

#endif
