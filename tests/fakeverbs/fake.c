// SPDX-License-Identifier: GPL-2.0
/* The start and the end of a scenario, and the faults in between. */
#include <rpcrdma/disposal.h>
#include <rpcrdma/poller.h>
#include <sanitizer/asan_interface.h>
#include <stdarg.h>

#include "device/device.h"

struct fake fake;

const struct fake_adapter fake_adapters[FAKE_ADAPTERS] = {
	[FAKE_ROOMY]		= { "roomy", FAKE_SCATTERED, 4096, 30, 512 },
	[FAKE_IOMMU]		= { "iommu", FAKE_MERGED, 4096, 4, 64 },
	[FAKE_BOUNCING]		= { "bouncing", FAKE_GAPPED, 256, 6, 256 },
	/* The least that the client accepts. */
	[FAKE_TINY]		= { "tiny", FAKE_GAPPED, 83, 1, 21 },
	[FAKE_REGISTERING]	= { "registering", FAKE_SCATTERED, 128, 2, 32, true },
};

/* Its limit counts blocks, of which a request takes four. */
const struct fake_adapter fake_mlx5 = { "mlx5", FAKE_SCATTERED, 32768, 30, 512, true, 8192 };

u64 fake_last_random;
u64 fake_net_storage[16];

/* Enough for a scenario. With the default, most of the time goes into page faults. */
const char *__asan_default_options(void)
{
	return "quarantine_size_mb=16:malloc_context_size=6";
}

void fake_violation(const char *format, ...)
{
	va_list arguments;

	fprintf(stderr, "broken rule, on the %s adapter%s%s: ", fake.adapter->name,
		*fake.scenario ? ", " : "", fake.scenario);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	__sanitizer_print_stack_trace();
	abort();
}

bool fake_strikes(enum fake_fault fault)
{
	if (!fake.countdown[fault] || --fake.countdown[fault])
		return false;
	fake.struck[fault]++;
	return true;
}

void fake_start(const struct fake_adapter *adapter)
{
	fake = (struct fake){ .adapter = adapter, .peer = { 4096, 4096, true } };
	for (u32 i = 0; i < FAKE_RAILS; i++) {
		fake.rails[i].device = (struct ib_device){ adapter->name, {
			.max_qp_wr = adapter->depth,
			.max_cqe = 2 * adapter->depth,
			.max_send_sge = adapter->sges,
			.max_recv_sge = adapter->sges,
			.max_qp_rd_atom = 16,
			.max_qp_init_rd_atom = 16,
			.max_fast_reg_page_list_len = adapter->mr_pages,
			.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS,
			.page_size_cap = adapter->page_sizes ?: PAGE_SIZE,
		}, (struct device *)&fake.rails[i], i };
		INIT_WORK(&fake.rails[i].pacer, fake_qp_share_bandwidth);
	}
	rpcrdma_poller_create_workqueue();
	rpcrdma_disposal_create_workqueues();
	jiffies = FAKE_BOOT_TIME;
	fake_last_random = 0;
}

void fake_run(u32 ms)
{
	fake_wait(false, ms);
}

void fake_finish(void)
{
	static const char *const names[] = { "allocations", "pages", "mappings", "work items" };

	fake_run(0);
	for (u32 i = 0; i < FAKE_RAILS; i++)
		fake_work_cancel(&fake.rails[i].pacer);
	for (int kind = FAKE_OBJECTS - 1; kind >= 0; kind--)
		fake_check(!fake.live[kind], "%u %s are left over", fake.live[kind], names[kind]);
}
