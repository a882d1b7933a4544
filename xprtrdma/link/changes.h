/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_CHANGES_H
#define XPRTRDMA_LINK_CHANGES_H

#include <linux/sunrpc/clnt.h>

bool xprtrdma_is_changing(const struct rpc_task *task);

#endif
