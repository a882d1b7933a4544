/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module's log lines. Each peer has a limit, so that a storm neither floods
 * the log nor hides another peer's trouble. What is left out is summed up when
 * the limit's period ends. Lines are written in process context, under any lock.
 */
#ifndef RPCRDMA_LOG_H
#define RPCRDMA_LOG_H

#include <rpcrdma/event.h>

#define RPCRDMA_LOG_PERIOD_S 30

__printf(2, 3)
bool rpcrdma_log(const struct rpcrdma_event *event, const char *format, ...);
void rpcrdma_log_open(void);
void rpcrdma_log_close(void);

#endif
