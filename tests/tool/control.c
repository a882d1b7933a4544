// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into rpcrdmactl, this stands in for the module's rails file. Reads get the
 * file that $RAILS_LISTING names, and each command becomes a line of $RAILS_COMMANDS.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONTROL "/proc/net/xprtrdma/rails"

FILE *fopen(const char *path, const char *mode)
{
	FILE *(*real)(const char *path, const char *mode) = dlsym(RTLD_NEXT, "fopen");

	return real(strcmp(path, CONTROL) ? path : getenv("RAILS_LISTING"), mode);
}

/* The tool creates no file, so there is no mode to pass on. */
int open(const char *path, int flags, ...)
{
	int file;

	if (strcmp(path, CONTROL))
		return openat(AT_FDCWD, path, flags, 0);
	file = openat(AT_FDCWD, getenv("RAILS_COMMANDS"), O_WRONLY | O_APPEND);
	dprintf(file, "\n");
	return file;
}
