/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What both modules need in order to be loaded and configured.
 */
#ifndef RPCRDMA_MODULE_H
#define RPCRDMA_MODULE_H

#include <linux/module.h>
#include <linux/moduleparam.h>
#include <linux/sysctl.h>

/* Declares the module parameter @name for the variable @value, refusing what is out of range. */
#define RPCRDMA_PARAMETER(name, value, low, high, description)				\
	static int name##_set(const char *text, const struct kernel_param *parameter)	\
	{										\
		return param_set_uint_minmax(text, parameter, low, high);		\
	}										\
	module_param_call(name, name##_set, param_get_uint, &(value), 0644);		\
	MODULE_PARM_DESC(name, description " (" #low " to " #high ")")

/* A sysctl for the unsigned variable @value, refusing what is out of range. */
#define RPCRDMA_SYSCTL(name, value, low, high) {		\
	.procname	= (name),				\
	.data		= &(value),				\
	.maxlen		= sizeof(unsigned int),			\
	.mode		= 0644,					\
	.proc_handler	= proc_douintvec_minmax,		\
	.extra1		= &(unsigned int){ low },		\
	.extra2		= &(unsigned int){ high },		\
}

/*
 * SUNRPC takes one RDMA transport of each kind, and the in-tree module claims
 * them all. Not EEXIST: modprobe takes that for "loaded already", and succeeds.
 */
static inline int rpcrdma_check_alone(void)
{
	struct kobject *rival = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, "rpcrdma");

	if (!rival)
		return 0;
	kobject_put(rival);
	pr_err("the in-tree rpcrdma module is loaded. Unmount NFS/RDMA filesystems, stop nfsd, run 'rmmod rpcrdma', then load this module again\n");
	return -EBUSY;
}

#endif
