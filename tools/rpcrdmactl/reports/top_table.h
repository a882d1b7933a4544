/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_TOP_TABLE_H
#define RPCRDMACTL_TOP_TABLE_H

#include "base/doc.h"
#include "terminal.h"

/* The document of top.c, as much as fits. A size of zero is no limit. */
void top_table_print(struct json_object *doc, struct terminal_size size);

#endif
