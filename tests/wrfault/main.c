// SPDX-License-Identifier: GPL-2.0
/*
 * Gives Soft-RoCE faults, and the manners of a real adapter. It knows nothing
 * of the transport above it, which lets two transports be compared under the
 * same conditions.
 *
 * Each fault parameter counts how many are still to come.
 */
#include <linux/module.h>
#include <linux/slab.h>

#include "wrfault.h"

#define LEAK_SIZE 8192

static int leaks;

module_param(leaks, int, 0444);
MODULE_PARM_DESC(leaks, "allocations to lose while loading, for a test of kmemleak");

static int __init wrfault_init(void)
{
	int error;

	for (; leaks > 0; leaks--)
		if (!kzalloc(LEAK_SIZE, GFP_KERNEL))
			return -ENOMEM;
	error = wrfault_spoil_start();
	if (error)
		return error;
	error = wrfault_stale_start();
	if (error)
		goto stop_spoil;
	error = wrfault_device_start();
	if (error)
		goto stop_stale;
	return 0;

stop_stale:
	wrfault_stale_stop();
stop_spoil:
	wrfault_spoil_stop();
	return error;
}

static void __exit wrfault_exit(void)
{
	wrfault_setup_hurry();
	wrfault_device_stop();
	wrfault_sendq_stop();
	wrfault_stale_stop();
	wrfault_spoil_stop();
}

module_init(wrfault_init);
module_exit(wrfault_exit);
MODULE_DESCRIPTION("Fault injection for Soft-RoCE");
MODULE_LICENSE("GPL");
