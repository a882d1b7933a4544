// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <rpcrdma/rails.h>

#include "base/deadline.h"
#include "net/target.h"
#include "specs.h"

#define LOOKUP_MS 10000

static const char *const keys[] = { "server", "address", "from", "tcp_port" };
static const struct phrase fine;

static bool consists_of(const char *text, const char *characters)
{
	return !text[strspn(text, characters)];
}

static bool parse_numeric(const char *text, union address *address)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *found;

	/* getaddrinfo() would take a slip such as 192.0.2 for 192.0.0.2. */
	if (!strchr(text, ':')) {
		address->v4.sin_family = AF_INET;
		return inet_pton(AF_INET, text, &address->v4.sin_addr);
	}
	if (getaddrinfo(text, NULL, &hints, &found))
		return false;
	memcpy(address, found->ai_addr, min(found->ai_addrlen, sizeof(*address)));
	freeaddrinfo(found);
	return true;
}

/* Not a wildcard, loopback or multicast address. */
static bool suits_a_port(const union address *address)
{
	const struct in6_addr *v6 = &address->v6.sin6_addr;
	uint32_t v4 = ntohl(address->v4.sin_addr.s_addr);

	if (address->any.sa_family == AF_INET)
		return v4 && v4 >> 24 != IN_LOOPBACKNET && v4 >> 28 < 14;
	return !IN6_IS_ADDR_UNSPECIFIED(v6) && !IN6_IS_ADDR_LOOPBACK(v6) &&
	       !IN6_IS_ADDR_MULTICAST(v6) && !IN6_IS_ADDR_V4MAPPED(v6);
}

static struct phrase check_addresses(const struct target *target)
{
	for (unsigned int i = 0; i < target->count; i++)
		if (!suits_a_port(&target->addresses[i]))
			return text_format("'%s' stands for %s, which no RDMA port can have",
					   text_escape(target->host).text,
					   address_host(&target->addresses[i]).text);
	return fine;
}

static bool is_name(const char *text)
{
	return !consists_of(text, "0123456789.") &&
	       consists_of(text, "0123456789.-_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

static struct phrase look_up(const char *word, struct target *target)
{
	size_t length = strlen(word);
	const char *failure;

	*target = (struct target){};
	if (length >= sizeof(target->host))
		return text_format("a name has at most %zu characters", sizeof(target->host) - 1);
	if (length > 2 && word[0] == '[' && word[length - 1] == ']')
		text_copy_sized(target->host, length - 1, word + 1);
	else
		text_copy(target->host, word);

	if (parse_numeric(target->host, target->addresses)) {
		target->count = 1;
		return check_addresses(target);
	}
	if (!is_name(target->host))
		return text_format("'%s' is neither an address nor a name%s", text_escape(word).text,
				   strpbrk(word, ":/") ? "; give no port, path or prefix length" : "");
	failure = target_resolve(target, deadline_in(LOOKUP_MS));
	return failure ? text_format("'%s' has no address: %s", target->host, failure) :
			 check_addresses(target);
}

/* The first two addresses that are of one family. Returns false if there are none. */
static bool pair_up(const struct target *far, const struct target *near, struct phrase *address,
		    struct phrase *from)
{
	for (unsigned int i = 0; i < far->count; i++) {
		*address = address_host(&far->addresses[i]);
		if (!near->count)
			return true;
		for (unsigned int j = 0; j < near->count; j++) {
			*from = address_host(&near->addresses[j]);
			if (near->addresses[j].any.sa_family == far->addresses[i].any.sa_family)
				return true;
		}
	}
	return !far->count;
}

struct spec_words spec_words_of(const struct options *options)
{
	return (struct spec_words){ options->operand, options->alternate, options->from,
				   options->unsafe_resend, options->backup, options->tcp,
				   options->port };
}

struct phrase specs_resolve(struct json_object *specs, struct spec_words words)
{
	const char *const given[] = { words.server, words.address, words.from };
	struct target found[ARRAY_SIZE(given)] = {};
	/* A name can stand for several servers, of which each is to have its own. */
	bool is_own_address = words.tcp && !words.from && words.address &&
			      !strcasecmp(words.server, words.address);
	struct phrase address = {}, from = {};

	if (words.port && !words.tcp)
		return text_format("only a TCP rail has a port of its own; the others use the mount's");
	for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
		struct phrase complaint = given[i] ? look_up(given[i], &found[i]) : fine;

		if (*complaint.text)
			return complaint;
	}
	if (!pair_up(&found[1], &found[2], &address, &from))
		return text_format("%s cannot be reached from %s: one is IPv4, the other IPv6",
				   address.text, from.text);
	for (unsigned int i = 0; i < found->count; i++) {
		struct json_object *spec = doc_append_object(specs);

		doc_set_text(spec, "server", address_host(&found->addresses[i]).text);
		doc_set_text(spec, "address", is_own_address ? doc_text(spec, "server") : address.text);
		doc_set_text(spec, "from", from.text);
		if (words.tcp)
			doc_set_number(spec, "tcp_port", words.port ?: NFS_TCP_PORT);
		if (words.backup)
			doc_set_number(spec, "backup", 1);
		if (words.unsafe_resend)
			doc_set_number(spec, "unsafe_resend", 1);
	}
	return fine;
}

void spec_make_canonical(struct json_object *spec)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		union address address = {};

		if (parse_numeric(doc_text_or(spec, keys[i], ""), &address))
			doc_set_text(spec, keys[i], address_host(&address).text);
	}
}

struct phrase spec_way(struct json_object *spec)
{
	return text_format("%s%s", doc_text_or(spec, "address", "-"),
			   spec_is_tcp(spec) ? " over TCP" : "");
}

bool spec_matches(struct json_object *spec, struct json_object *pattern)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (doc_get(pattern, keys[i]) &&
		    !text_is(doc_text(spec, keys[i]), doc_text(pattern, keys[i])))
			return false;
	return true;
}

struct json_object *specs_find(struct json_object *specs, struct json_object *spec)
{
	struct json_object *other;

	doc_for_each(other, specs)
		if (spec_matches(spec, other) && spec_matches(other, spec))
			return other;
	return NULL;
}

static struct phrase add_within_limits(struct json_object *specs, struct json_object *spec)
{
	const char *server = doc_text(spec, "server");
	struct json_object *other = specs_find(specs, spec);
	unsigned int rails = 1;

	if (other && !spec_has_options_of(other, spec))
		return text_format("the rail to %s is given both with and without %s",
				   spec_way(spec).text,
				   spec_is_backup(other) != spec_is_backup(spec) ? "backup" :
										   "unsafe-resend");
	if (other)
		return fine;
	doc_for_each(other, specs)
		rails += !spec_is_own(other) && text_is(doc_text(other, "server"), server);
	if (!spec_is_own(spec) && rails >= RPCRDMA_MAX_RAILS)
		return text_format("%s has %u alternates already, which is the limit", server,
				   rails - 1);
	/* The module counts a rail 0 with options among these. */
	if (json_object_array_length(specs) >= RPCRDMA_MAX_ALTERNATES)
		return text_format("there are %u alternates already, which is the limit",
				   RPCRDMA_MAX_ALTERNATES);
	json_object_array_add(specs, json_object_get(spec));
	return fine;
}

/* A server's name can stand for all of its addresses, the alternate among them. */
struct phrase specs_check_needed(struct json_object *named)
{
	struct json_object *spec;

	doc_for_each(spec, named)
		if (spec_is_declared(spec))
			return fine;
	return text_format("the server's own address is a rail already; name another, a local address to reach it from, or TCP");
}

struct phrase specs_merge(struct json_object *specs, struct json_object *named)
{
	struct phrase complaint = fine;
	struct json_object *spec;

	doc_for_each(spec, named)
		if (spec_is_declared(spec) && !*complaint.text)
			complaint = add_within_limits(specs, spec);
	return complaint;
}
