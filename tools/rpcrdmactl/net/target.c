// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "target.h"

/* Returns the port's text, or NULL. An IPv6 address takes a port only after brackets. */
static char *split_port(char **host, const char *operand)
{
	char *colon = strchr(*host, ':'), *bracket = strchr(*host, ']');

	if (**host == '[') {
		if (!bracket || (bracket[1] && bracket[1] != ':'))
			fail(EXIT_USAGE, "'%s' is neither [ADDRESS] nor [ADDRESS]:PORT",
			     text_escape(operand).text);
		++*host;
		*bracket = '\0';
		return bracket[1] ? bracket + 2 : NULL;
	}
	if (!colon || strchr(colon + 1, ':'))
		return NULL;
	*colon = '\0';
	return colon + 1;
}

/* Not by target_resolve(), whose thread the doctor's child would then lack. */
static union address find_local(const char *name)
{
	union address local = {};
	struct addrinfo *found;
	int probe, error = getaddrinfo(name, NULL, NULL, &found);

	if (error)
		fail(EXIT_USAGE, "--from %s: %s", text_escape(name).text, gai_strerror(error));
	memcpy(&local, found->ai_addr, min(found->ai_addrlen, sizeof(local)));
	freeaddrinfo(found);
	probe = socket(local.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (probe < 0 || bind(probe, &local.any, sizeof(local)))
		fail(EXIT_USAGE, "--from %s is no address of this machine", text_escape(name).text);
	close(probe);
	return local;
}

void target_parse(struct target *target, const struct options *options)
{
	char *copy = checked(strdup(options->operand)), *host = copy;
	const char *port = split_port(&host, options->operand);

	*target = (struct target){ .port = options->port ?: DEFAULT_PORT };
	if (!*host || strlen(host) >= sizeof(target->host))
		fail(EXIT_USAGE, "a server's name has 1 to %zu characters",
		     sizeof(target->host) - 1);
	text_copy(target->host, host);
	if (port) {
		unsigned long number = strtoul(port, NULL, 10);

		if (port[strspn(port, "0123456789")] || !number || number > UINT16_MAX)
			fail(EXIT_USAGE, "a port is a number from 1 to 65535, not '%s'",
			     text_escape(port).text);
		if (options->port && options->port != number)
			fail(EXIT_USAGE, "two ports given: %lu and %u", number, options->port);
		target->port = number;
	}
	free(copy);
	if (options->from)
		target->from = find_local(options->from);
}

const char *target_resolve(struct target *target, int64_t deadline)
{
	/* Static, because a look-up that has timed out goes on until the process ends. */
	static struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	static char host[sizeof(target->host)];
	static struct gaicb request = { .ar_name = host, .ar_request = &hints };
	struct gaicb *requests[] = { &request };
	int error, left;

	text_copy(host, target->host);
	hints.ai_family = target->from.any.sa_family;
	error = getaddrinfo_a(GAI_NOWAIT, requests, 1, NULL);
	if (error)
		return gai_strerror(error);
	while ((error = gai_error(&request)) == EAI_INPROGRESS) {
		struct timespec wait;

		left = deadline_left_ms(deadline);
		if (!left)
			return "the name service did not answer in time";
		wait = (struct timespec){ left / 1000, left % 1000 * 1000000L };
		gai_suspend((const struct gaicb *const *)requests, 1, &wait);
	}
	if (error)
		return gai_strerror(error);
	for (struct addrinfo *found = request.ar_result; found && target->count < TARGET_ADDRESSES;
	     found = found->ai_next) {
		union address *address = &target->addresses[target->count++];

		memcpy(address, found->ai_addr, min(found->ai_addrlen, sizeof(*address)));
		address_set_port(address, target->port);
	}
	freeaddrinfo(request.ar_result);
	return NULL;
}

/* Both families keep the port in the same place. */
void address_set_port(union address *address, unsigned int port)
{
	address->v4.sin_port = htons(port);
}

struct phrase address_host(const union address *address)
{
	char host[NI_MAXHOST] = "";

	getnameinfo(&address->any, sizeof(*address), host, sizeof(host), NULL, 0, NI_NUMERICHOST);
	return text_escape(host);
}

struct phrase address_text(const union address *address)
{
	bool v6 = address->any.sa_family == AF_INET6;

	return text_format("%s%s%s:%u", v6 ? "[" : "", address_host(address).text, v6 ? "]" : "",
			   ntohs(address->v4.sin_port));
}
