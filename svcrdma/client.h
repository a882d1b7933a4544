/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_CLIENT_H
#define SVCRDMA_CLIENT_H

#include <linux/socket.h>

#include "budget.h"
#include "running.h"

struct net;

/* All connections from one address. */
struct svcrdma_client {
	struct hlist_node node;
	struct list_head remembered;
	u32 users;			/* under the table's lock, like the two above */
	const struct net *net;		/* only compared */
	struct sockaddr_storage address;
	struct svcrdma_account share;

	/* What earlier connections have shown. */
	bool refuses_probes;
	bool is_slow;			/* one of them was taken for stalled */
	bool was_insecure;		/* and the log has said so */

	struct svcrdma_running running;	/* of connections without a lineage */
};

struct svcrdma_client *svcrdma_client_get(const struct net *net,
					  const struct sockaddr_storage *address);
void svcrdma_client_put(struct svcrdma_client *client);
void svcrdma_client_remember(struct svcrdma_client *client);
void svcrdma_client_forget_all(void);

#endif
