// SPDX-License-Identifier: GPL-2.0
/*
 * A change in a rail's health, as it goes to its users, the history and the log.
 */
#include <rpcrdma/history.h>
#include <rpcrdma/log.h>

#include "news.h"

/* With no cause, the rail has healed. The failure of a lone rail is its links' to report. */
void xprtrdma_news_tell(struct xprtrdma_server *server, u32 number,
			const struct rpcrdma_cause *cause)
{
	struct xprtrdma_target target = xprtrdma_server_target(server, number, server->rdma_port);
	struct rpcrdma_event event = {
		RPCRDMA_EVENT_RAIL_UP, xprtrdma_target_identity(&target, RPCRDMA_NO_XPRT),
		.cause = *cause,
	};
	char text[RPCRDMA_CAUSE_TEXT_SIZE];
	const char *state = "up again";

	lockdep_assert_held(&server->servers->lock);
	if (server->rails.rail[number].health == XPRTRDMA_RAIL_DOWN) {
		event.kind = RPCRDMA_EVENT_RAIL_DOWN;
		state = "down: ";
	} else if (cause->reason) {
		event.kind = RPCRDMA_EVENT_RAIL_AVOIDED;
		state = "avoided: ";
	}
	if (xprtrdma_rails_count(&server->rails) == 1 && event.kind != RPCRDMA_EVENT_RAIL_AVOIDED)
		return;
	xprtrdma_server_alert(server);
	rpcrdma_history_add(&event);
	rpcrdma_log(&event, "rail %u of %pISc is %s%s", number, &target.server, state,
		    cause->reason ? rpcrdma_cause_text(cause, "", text) : "");
}
