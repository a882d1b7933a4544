/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RAILS_NEWS_H
#define XPRTRDMA_RAILS_NEWS_H

#include "server.h"

void xprtrdma_news_tell(struct xprtrdma_server *server, u32 number,
			const struct rpcrdma_cause *cause);

#endif
