/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The SERVER of the command line.
 */
#ifndef RPCRDMACTL_TARGET_H
#define RPCRDMACTL_TARGET_H

#include <netdb.h>

#include "base/text.h"

#define DEFAULT_PORT		20049U
#define TARGET_ADDRESSES	4

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct target {
	char host[256];
	unsigned int port;
	union address addresses[TARGET_ADDRESSES];
	unsigned int count;
	union address from;		/* if empty, the route decides */
};

/* Exits if the operand is malformed, or --from is no address of this machine. */
void target_parse(struct target *target, const struct options *options);

/* Returns NULL, or why the name has no address. */
const char *target_resolve(struct target *target, int64_t deadline);

void address_set_port(union address *address, unsigned int port);
struct phrase address_host(const union address *address);
struct phrase address_text(const union address *address);

#endif
