/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the command line hands to a subcommand.
 */
#ifndef RPCRDMACTL_TOOL_H
#define RPCRDMACTL_TOOL_H

#include <linux/kernel.h>

#define __attribute_list(...) __attribute__((__VA_ARGS__))
#define __printf(text, first) __attribute_list(format(printf, text, first))

enum exit_code {
	EXIT_HEALTHY,
	EXIT_PROBLEM,
	EXIT_USAGE,
};

struct options {
	const char *operand;	/* SERVER, CLIENT, PORT, FILE or DIRECTORY, or NULL */
	char *const *operands;	/* all of them, then NULL */
	const char *alternate;	/* ALTERNATE or --to, or NULL */
	const char *from;
	const char *since;
	const char *root;	/* what to put before /proc and /sys; empty for this machine */
	bool json;
	bool watch;
	bool dry_run;
	bool unsafe_resend;
	bool tcp;
	bool backup;
	bool yes;
	unsigned int interval_s;
	unsigned int count;	/* zero if not given, like the rest */
	unsigned int port;
	unsigned int timeout_s;
	unsigned int size;
};

#endif
