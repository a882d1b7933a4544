/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sorts entries by their place. What does not fit a megabyte goes through a temporary file.
 */
#ifndef RPCRDMACTL_SORTER_H
#define RPCRDMACTL_SORTER_H

#include "entry.h"

struct sorter;

struct sorter *sorter_new(void);
void sorter_add(struct sorter *sorter, const struct log_entry *entry);
/* As often as needed, once all are added. */
void sorter_replay(struct sorter *sorter, const struct entry_sink *sink);
void sorter_free(struct sorter *sorter);

#endif
