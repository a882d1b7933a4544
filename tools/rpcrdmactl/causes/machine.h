/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Causes that lie in the machine, which the modules therefore never name.
 */
#ifndef RPCRDMACTL_MACHINE_H
#define RPCRDMACTL_MACHINE_H

#include <stdbool.h>

/* Those of loading a module come first. */
enum machine_fault {
	MACHINE_OTHER_STACK,
	MACHINE_OTHER_KERNEL,
	MACHINE_NO_MODULE,
	MACHINE_UNSIGNED,
	MACHINE_ADAPTER,
	MACHINE_IOMMU,
	MACHINE_CRASH,
	MACHINE_WARNING,
	MACHINE_FAULTS
};

struct machine_cause {
	const char *name;
	const char *words;
	const char *look_at;
	const char *next_step;
};

extern const struct machine_cause machine_causes[MACHINE_FAULTS];

/* NULL for any other name. */
const struct machine_cause *machine_cause_find(const char *name);
bool machine_cause_is_of_loading(const char *name);

#endif
