/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_TRACE_DAT_H
#define RPCRDMACTL_TRACE_DAT_H

#include "base/text.h"

#define TRACE_DAT_MAGIC "\x17\x08\x44tracing"

/* trace-cmd reports what is left of such a file, or nothing, and succeeds. */
bool trace_dat_is_cut_short(FILE *file);

#endif
