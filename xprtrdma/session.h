/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_SESSION_H
#define XPRTRDMA_SESSION_H

#include "link.h"

void xprtrdma_session_init(struct xprtrdma_link *link);
void xprtrdma_session_rebind(struct xprtrdma_link *link);

#endif
