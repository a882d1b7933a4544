// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <search.h>
#include <stdlib.h>

#include "devices.h"

#define MOST_ADAPTERS 100000

struct adapter {
	const char *host;
	int index;
	enum device_kind kind;
};

static const struct {
	const char *name;
	enum device_kind kind;
} drivers[] = {
	{ "mlx5_core", DEVICE_RDMA }, { "mlx4_core", DEVICE_RDMA }, { "ib_mthca", DEVICE_RDMA },
	{ "hfi1", DEVICE_RDMA }, { "ib_qib", DEVICE_RDMA }, { "irdma", DEVICE_RDMA },
	{ "bnxt_re", DEVICE_RDMA }, { "iw_cxgb4", DEVICE_RDMA }, { "erdma", DEVICE_RDMA },
	{ "ice", DEVICE_ETHERNET }, { "i40e", DEVICE_ETHERNET }, { "bnxt_en", DEVICE_ETHERNET },
	{ "cxgb4", DEVICE_ETHERNET }, { "qede", DEVICE_ETHERNET }, { "hns3", DEVICE_ETHERNET },
	{ "pci", 0 }, { "pcieport", 0 },
};

int devices_index(const char *text)
{
	for (const char *shape = "xx:xx.x", *at = text; *shape; shape++, at++)
		if (*shape == 'x' ? !isxdigit(*at) : *at != *shape)
			return -1;
	return strtoul(text, NULL, 16) << 8 | (strtoul(text + 3, NULL, 16) & 0x1f) << 3 |
	       (text[6] & 7);
}

enum device_kind devices_kind_of_driver(const char *driver)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (text_is(driver, drivers[i].name))
			return drivers[i].kind;
	return *driver ? DEVICE_OTHER : 0;
}

bool devices_is_rdma_name(const char *name)
{
	return !strncmp(name, "mlx", 3) || !strncmp(name, "hfi1_", 5);
}

void devices_note(struct devices *devices, int index, enum device_kind kind)
{
	devices->kinds[index] |= kind;
	devices->all_kinds |= kind;
}

static int compare_adapters(const void *one, const void *other)
{
	const struct adapter *ours = one, *theirs = other;

	return ours->index - theirs->index ?: strcmp(ours->host, theirs->host);
}

enum device_kind devices_find_adapter(const struct devices *devices, const char *host, int index)
{
	struct adapter key = { host, index, 0 };
	struct adapter **found = tfind(&key, &devices->adapters, compare_adapters);

	return found ? (*found)->kind : 0;
}

void devices_note_adapter(struct devices *devices, const char *host, int index,
			  enum device_kind kind)
{
	size_t size = strlen(host) + 1;
	struct adapter *adapter;

	if (devices->adapter_count == MOST_ADAPTERS || devices_find_adapter(devices, host, index))
		return;
	adapter = checked(malloc(sizeof(*adapter) + size));
	*adapter = (struct adapter){ memcpy(adapter + 1, host, size), index, kind };
	checked(tsearch(adapter, &devices->adapters, compare_adapters));
	devices->adapter_count++;
}

void devices_free(struct devices *devices)
{
	tdestroy(devices->adapters, free);
}
