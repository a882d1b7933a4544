// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "machine.h"

const struct machine_cause machine_causes[MACHINE_FAULTS] = {
	[MACHINE_OTHER_STACK] = { "OTHER_RDMA_STACK",
		"the module was built against another RDMA stack than the one in use, such as a vendor's OFED",
		"module",
		"Build it against that stack: run /usr/share/rpcrdma/rebuild, or 'make OFED_DIR=...'. See install.md. Until then mounts fail with \"an incorrect mount option\"." },
	[MACHINE_OTHER_KERNEL] = { "OTHER_KERNEL", "the module was built for another kernel", "module",
		"Install this kernel's headers, and build it again: run /usr/share/rpcrdma/rebuild, or 'make install'." },
	[MACHINE_NO_MODULE] = { "NO_MODULE", "the module is not installed for this kernel", "module",
		"Install this kernel's headers and the package rpcrdma-dkms, or run 'make install'. 'dkms status' shows whether it was built." },
	[MACHINE_UNSIGNED] = { "UNSIGNED_MODULE",
		"the kernel loads only modules that are signed with a key that it trusts", "module",
		"Sign it, and enrol the key with 'mokutil --import'. DKMS keeps its own in /var/lib/dkms/mok.pub." },
	[MACHINE_ADAPTER] = { "ADAPTER_FAILED", "this machine's own adapter failed, or was reset",
		"adapter",
		"Check its firmware, temperature and PCIe slot, and read all that its driver logged then. The peer is not to blame." },
	[MACHINE_IOMMU] = { "IOMMU_FAULT", "the IOMMU refused the adapter's access to memory", "adapter",
		"The adapter used memory that was not mapped for it: a fault of the transport, the driver or the firmware. Check the data of that time, and report it with this log. Do not turn the IOMMU off." },
	[MACHINE_CRASH] = { "KERNEL_CRASH", "the kernel crashed or locked up in the transport", "kernel",
		"Restart the machine, and report it with the whole stack trace. A frame marked [rpcrdma] is the in-tree module's, and one marked [xprtrdma] or [svcrdma] is ours." },
	[MACHINE_WARNING] = { "KERNEL_WARNING", "the kernel warned of a fault in the transport", "kernel",
		"Report it with the whole stack trace. A frame marked [rpcrdma] is the in-tree module's, and one marked [xprtrdma] or [svcrdma] is ours." },
};

const struct machine_cause *machine_cause_find(const char *name)
{
	for (int fault = 0; fault < MACHINE_FAULTS; fault++)
		if (text_is(name, machine_causes[fault].name))
			return &machine_causes[fault];
	return NULL;
}

bool machine_cause_is_of_loading(const char *name)
{
	const struct machine_cause *cause = machine_cause_find(name);

	return cause && cause < &machine_causes[MACHINE_ADAPTER];
}
