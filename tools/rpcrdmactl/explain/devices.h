/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whose PCI devices are, as far as the drivers' lines in the input show.
 */
#ifndef RPCRDMACTL_DEVICES_H
#define RPCRDMACTL_DEVICES_H

#include "base/text.h"

enum device_kind {
	DEVICE_OTHER = 1,
	DEVICE_ETHERNET = 2,	/* that can do RDMA too */
	DEVICE_RDMA = 4,
};

/* Starts out as zeroes. */
struct devices {
	u8 kinds[1 << 16];	/* that any host has at each address */
	u8 all_kinds;
	void *adapters;		/* a tree of each host's own */
	size_t adapter_count;
};

/* For an address such as "3b:00.0". Returns -1 if @text does not begin with one. */
int devices_index(const char *text);
/* Returns zero for a driver that speaks of any device. */
enum device_kind devices_kind_of_driver(const char *driver);
/* Is @name, such as mlx5_0, that of an adapter which no Ethernet driver has? */
bool devices_is_rdma_name(const char *name);

void devices_note(struct devices *devices, int index, enum device_kind kind);
void devices_note_adapter(struct devices *devices, const char *host, int index,
			  enum device_kind kind);
/* Returns zero unless @host's own lines show an adapter there. */
enum device_kind devices_find_adapter(const struct devices *devices, const char *host, int index);
void devices_free(struct devices *devices);

#endif
