// SPDX-License-Identifier: GPL-2.0
/*
 * Makes each Soft-RoCE device look like a PCI adapter. Its bus addresses are the
 * kernel's virtual addresses, which is what that driver expects.
 */
#include <linux/dma-direct.h>
#include <linux/kmemleak.h>
#include <linux/pci.h>
#include <rdma/ib_verbs.h>

#include "fakegpu.h"

static struct bus {
	struct pci_dev function;
	struct bus_dma_region ranges[2];
} *bus;

static int add_device(struct ib_device *device)
{
	if (device->ops.driver_id != RDMA_DRIVER_RXE)
		return -EOPNOTSUPP;
	WRITE_ONCE(device->dma_device, &bus->function.dev);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	WRITE_ONCE(device->dma_device, NULL);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int fakegpu_adapter_start(void)
{
	/* Older kernels have a fourth field, the difference of the first two. */
	const u64 range[] = { 0, PAGE_OFFSET, 1ULL << 44, -PAGE_OFFSET };
	struct device *device;

	/* Never freed: the RDMA core may be in the middle of a mapping when we go. */
	bus = kzalloc(sizeof(*bus), GFP_KERNEL);
	if (!bus)
		return -ENOMEM;
	kmemleak_ignore(bus);
	memcpy(bus->ranges, range, sizeof(*bus->ranges));
	device = &bus->function.dev;
	device->bus = &pci_bus_type;
	device->dma_range_map = bus->ranges;
	device->coherent_dma_mask = DMA_BIT_MASK(64);
	device->dma_mask = &device->coherent_dma_mask;
	return ib_register_client(&client);
}

void fakegpu_adapter_stop(void)
{
	ib_unregister_client(&client);
}
