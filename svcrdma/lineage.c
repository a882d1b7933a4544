// SPDX-License-Identifier: GPL-2.0
/*
 * Our own clients' connections by the name of their lineage, so that a new one can
 * close those that it replaces.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/once.h>
#include <linux/random.h>

#include "lineage.h"

static DEFINE_SPINLOCK(svcrdma_lineages_lock);
static DEFINE_HASHTABLE(svcrdma_lineages, 12);

void svcrdma_lineage_take_over(struct svcrdma_conn *conn)
{
	struct svcrdma_conn *other;
	static u32 seed;
	u32 hash;

	if (!rpcrdma_lineage_is_given(&conn->lineage))
		return;
	get_random_once(&seed, sizeof(seed));
	hash = jhash(conn->lineage.name, sizeof(conn->lineage.name), seed);

	spin_lock(&svcrdma_lineages_lock);
	hash_for_each_possible(svcrdma_lineages, other, lineage_node, hash)
		if (rpcrdma_lineage_replaces(&conn->lineage, &other->lineage))
			svcrdma_conn_fault(other, RPCRDMA_CAUSE(DISCONNECTED));
	hash_add(svcrdma_lineages, &conn->lineage_node, hash);
	spin_unlock(&svcrdma_lineages_lock);
}

void svcrdma_lineage_leave(struct svcrdma_conn *conn)
{
	spin_lock(&svcrdma_lineages_lock);
	hash_del(&conn->lineage_node);
	spin_unlock(&svcrdma_lineages_lock);
}
