/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_DELIVER_H
#define XPRTRDMA_LINK_DELIVER_H

#include "link.h"

void xprtrdma_deliver_reply(struct xprtrdma_conn *conn, u32 xid,
			    const struct xprtrdma_answer *answer);

#endif
