/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_SESSION_H
#define XPRTRDMA_LINK_SESSION_H

#include <linux/sunrpc/sched.h>

#include "link.h"

void xprtrdma_session_init(struct xprtrdma_link *link);
void xprtrdma_session_attend(struct xprtrdma_link *link);
bool xprtrdma_session_is_bound_by(const struct rpc_task *task);

#endif
