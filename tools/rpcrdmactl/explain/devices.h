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

/* Starts out as zeroes. Hosts are not told apart, so an address can be of several kinds. */
struct devices {
	u8 kinds[1 << 16];
	u8 all_kinds;
};

/* For an address such as "3b:00.0". Returns -1 if @text does not begin with one. */
int devices_index(const char *text);
/* Returns zero for a driver that speaks of any device. */
enum device_kind devices_note(struct devices *devices, int index, const char *driver);

#endif
