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

int rpcrdma_check_alone(void);

#endif
