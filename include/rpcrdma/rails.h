/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Limits on rails. rpcrdmactl checks a whole file against them before it changes anything.
 */
#ifndef RPCRDMA_RAILS_H
#define RPCRDMA_RAILS_H

/* Of one server, with its own address. */
#define RPCRDMA_MAX_RAILS	8U
/* In one network namespace. */
#define RPCRDMA_MAX_ALTERNATES	256U

#endif
