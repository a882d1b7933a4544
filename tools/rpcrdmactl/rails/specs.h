/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rails as an administrator writes them, on the command line or in the rails file.
 * A spec is a JSON object with "server", "address" and perhaps "from": numeric
 * addresses, each in its one canonical spelling. A TCP rail has "tcp_port". It may also
 * have "unsafe_resend" and "backup", which are no part of what identifies it.
 */
#ifndef RPCRDMACTL_SPECS_H
#define RPCRDMACTL_SPECS_H

#include "base/doc.h"

/* Names or addresses. Only @server is always there. */
struct spec_words {
	const char *server;
	const char *address;
	const char *from;
	bool unsafe_resend;
	bool backup;
	bool tcp;
	unsigned int port;	/* zero if not given */
};

#define NFS_TCP_PORT 2049U

struct spec_words spec_words_of(const struct options *options);

/* These return an empty phrase, or what is wrong. */

/* Appends a spec for each address of the server. What is not given is left out. */
struct phrase specs_resolve(struct json_object *specs, struct spec_words words);
/* Do the resolved specs in @named ask for anything that a mount does not have anyway? */
struct phrase specs_check_needed(struct json_object *named);
/* Adds to @specs what is new in @named, if that makes rails within the module's limits. */
struct phrase specs_merge(struct json_object *specs, struct json_object *named);

/* For a record of the module's, which spells a scope differently. */
void spec_make_canonical(struct json_object *spec);
/* Such as "198.51.100.1", or "198.51.100.1 over TCP". */
struct phrase spec_way(struct json_object *spec);
/* Does @spec have all that @pattern has? */
bool spec_matches(struct json_object *spec, struct json_object *pattern);
/* The one of @specs that is the same rail as @spec, or NULL. */
struct json_object *specs_find(struct json_object *specs, struct json_object *spec);

static inline bool spec_is_tcp(struct json_object *spec)
{
	return doc_number(spec, "tcp_port");
}

/* Rail 0, which is always there. */
static inline bool spec_is_own(struct json_object *spec)
{
	return !doc_get(spec, "from") && !spec_is_tcp(spec) &&
	       text_is(doc_text(spec, "server"), doc_text(spec, "address"));
}

static inline bool spec_is_unsafe(struct json_object *spec)
{
	return doc_number(spec, "unsafe_resend");
}

static inline bool spec_is_backup(struct json_object *spec)
{
	return doc_number(spec, "backup");
}

static inline bool spec_has_options_of(struct json_object *spec, struct json_object *other)
{
	return spec_is_unsafe(spec) == spec_is_unsafe(other) &&
	       spec_is_backup(spec) == spec_is_backup(other);
}

/* Does it differ from what a mount has with no set-up of rails? */
static inline bool spec_is_declared(struct json_object *spec)
{
	return spec_is_own(spec) ? spec_is_unsafe(spec) || spec_is_backup(spec) :
				   !doc_number(spec, "automatic");
}

#endif
