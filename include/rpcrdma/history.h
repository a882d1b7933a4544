/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module's latest events and its totals, and the directory in /proc/net that
 * shows them. Events are added in process context, under any lock.
 */
#ifndef RPCRDMA_HISTORY_H
#define RPCRDMA_HISTORY_H

#include <rpcrdma/event.h>
#include <rpcrdma/status_list.h>

void rpcrdma_history_add(const struct rpcrdma_event *event);
void rpcrdma_history_close(void);
int rpcrdma_history_open(const struct seq_operations *status, struct rpcrdma_status_list *list);

#endif
