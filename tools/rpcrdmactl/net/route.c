// SPDX-License-Identifier: GPL-2.0
#include <ifaddrs.h>
#include <unistd.h>

#include "route.h"

static const u8 *address_bytes(const struct sockaddr *address)
{
	size_t offset = address->sa_family == AF_INET ? offsetof(struct sockaddr_in, sin_addr) :
							offsetof(struct sockaddr_in6, sin6_addr);

	return (const u8 *)address + offset;
}

static bool matches(const struct ifaddrs *entry, const union address *address, bool by_subnet)
{
	size_t length = address->any.sa_family == AF_INET ? 4 : 16;

	if (!entry->ifa_addr || !entry->ifa_netmask ||
	    entry->ifa_addr->sa_family != address->any.sa_family)
		return false;
	for (size_t i = 0; i < length; i++)
		if ((address_bytes(entry->ifa_addr)[i] ^ address_bytes(&address->any)[i]) &
		    (by_subnet ? address_bytes(entry->ifa_netmask)[i] : 0xff))
			return false;
	return true;
}

/* With no @name, finds the interface that has @address. With one, checks its subnets. */
static struct phrase find_interface(const char *name, const union address *address)
{
	struct phrase found = {};
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return found;
	for (const struct ifaddrs *entry = all; entry && !*found.text; entry = entry->ifa_next)
		if ((!name || text_is(name, entry->ifa_name)) && matches(entry, address, name))
			found = text_escape(entry->ifa_name);
	freeifaddrs(all);
	return found;
}

struct phrase route_interface(const union address *server, const union address *from)
{
	int udp = socket(server->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	union address source = {};
	socklen_t length = sizeof(source);
	struct phrase interface = {};

	if (udp < 0)
		return interface;
	if ((!from->any.sa_family || !bind(udp, &from->any, sizeof(*from))) &&
	    !connect(udp, &server->any, sizeof(*server)) && !getsockname(udp, &source.any, &length))
		interface = find_interface(NULL, &source);
	close(udp);
	return interface;
}

bool route_shares_subnet(const char *interface, const union address *server)
{
	struct phrase found = find_interface(interface, server);

	return *found.text;
}
