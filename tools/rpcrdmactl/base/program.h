/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Another program, whose output is read.
 */
#ifndef RPCRDMACTL_PROGRAM_H
#define RPCRDMACTL_PROGRAM_H

#include <sys/types.h>

#include "text.h"

struct program {
	pid_t pid;
	FILE *output;
};

/* @input may be NULL. Returns false, and sets errno, if it cannot be started. */
bool program_start(struct program *program, const char *const argv[], FILE *input);
/* Returns true if it has succeeded. */
bool program_finish(struct program *program);
/* The first line that it prints, escaped. Empty if it cannot be run. */
struct phrase program_ask(const char *const argv[]);

#endif
