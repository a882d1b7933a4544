/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_FILTER_H
#define RPCRDMACTL_FILTER_H

#include "base/doc.h"

/* Does each of the shell patterns fit something in this row of a status file? */
bool filter_admits(char *const *patterns, struct json_object *row);

#endif
