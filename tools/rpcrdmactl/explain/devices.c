// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>

#include "devices.h"

static const struct {
	const char *name;
	enum device_kind kind;
} drivers[] = {
	{ "mlx5_core", DEVICE_RDMA }, { "mlx4_core", DEVICE_RDMA }, { "ib_mthca", DEVICE_RDMA },
	{ "hfi1", DEVICE_RDMA }, { "ib_qib", DEVICE_RDMA }, { "irdma", DEVICE_RDMA },
	{ "bnxt_re", DEVICE_RDMA }, { "iw_cxgb4", DEVICE_RDMA }, { "erdma", DEVICE_RDMA },
	{ "ice", DEVICE_ETHERNET }, { "i40e", DEVICE_ETHERNET }, { "bnxt_en", DEVICE_ETHERNET },
	{ "cxgb4", DEVICE_ETHERNET }, { "qede", DEVICE_ETHERNET }, { "hns3", DEVICE_ETHERNET },
	{ "pci", 0 }, { "pcieport", 0 }, { "device", 0 }, { "from", 0 }, { "at", 0 },
};

int devices_index(const char *text)
{
	for (const char *shape = "xx:xx.x", *at = text; *shape; shape++, at++)
		if (*shape == 'x' ? !isxdigit(*at) : *at != *shape)
			return -1;
	return strtoul(text, NULL, 16) << 8 | (strtoul(text + 3, NULL, 16) & 0x1f) << 3 |
	       (text[6] & 7);
}

enum device_kind devices_note(struct devices *devices, int index, const char *driver)
{
	enum device_kind kind = *driver ? DEVICE_OTHER : 0;

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (text_is(driver, drivers[i].name))
			kind = drivers[i].kind;
	devices->kinds[index] |= kind;
	devices->all_kinds |= kind;
	return kind;
}
