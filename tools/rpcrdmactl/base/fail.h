/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Errors that end the program. With --json they are also a document on standard output.
 */
#ifndef RPCRDMACTL_FAIL_H
#define RPCRDMACTL_FAIL_H

#include "tool.h"

void fail_set_json(bool json);
_Noreturn __printf(2, 3) void fail(enum exit_code code, const char *format, ...);
/* Adds the words for errno. */
_Noreturn __printf(2, 3) void fail_errno(enum exit_code code, const char *format, ...);

#endif
