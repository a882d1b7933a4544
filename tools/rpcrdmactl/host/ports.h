/* SPDX-License-Identifier: GPL-2.0 */
/*
 * This machine's RDMA ports, as sysfs describes them.
 */
#ifndef RPCRDMACTL_PORTS_H
#define RPCRDMACTL_PORTS_H

#include <net/if.h>

#include "base/text.h"

struct port {
	char *directory;
	char device[64];
	unsigned int number;
	char state[32];
	char interface[4 * IFNAMSIZ];	/* empty if unknown */
	bool active;
	bool lacks_address;		/* a RoCE port whose interface has no routable address */
};

struct ports {
	struct port *all;
	size_t count;
};

#define for_each_port(port, ports) \
	for (const struct port *port = (ports)->all; port != (ports)->all + (ports)->count; port++)

struct ports ports_read(const char *root);
/* Unlike that, this asks no driver, and so cannot hang. */
unsigned int ports_count_devices(const char *root);
void ports_free(struct ports *ports);

/* The first line of a file beneath the port's directory, escaped. Empty if there is none. */
struct phrase port_attribute(const struct port *port, const char *name);

/* Such as "rxe0 port 1 (eth0)". */
struct phrase port_name(const struct port *port);

#endif
