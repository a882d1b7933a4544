// SPDX-License-Identifier: GPL-2.0
/*
 * The table of lineages. One outlasts its connections, because its client may yet
 * resend: for a day, or until its memory is needed, oldest first.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/once.h>
#include <linux/random.h>

#include "lineage.h"

#define KEPT_FOR (24UL * 60 * 60 * HZ)

static DEFINE_SPINLOCK(svcrdma_lineages_lock);
static DEFINE_HASHTABLE(svcrdma_lineages, 12);
static LIST_HEAD(svcrdma_unused_lineages);

static void svcrdma_lineage_free(struct svcrdma_lineage *lineage)
{
	svcrdma_cache_free(&lineage->cache);
	kfree(lineage);
}

/* Returns false if none has been unused for so long. */
static bool svcrdma_lineage_forget_oldest(unsigned long age)
{
	struct svcrdma_lineage *oldest;

	spin_lock(&svcrdma_lineages_lock);
	oldest = list_first_entry_or_null(&svcrdma_unused_lineages, struct svcrdma_lineage, unused);
	if (!oldest || jiffies - oldest->unused_since < age) {
		spin_unlock(&svcrdma_lineages_lock);
		return false;
	}
	list_del(&oldest->unused);
	hash_del(&oldest->node);
	spin_unlock(&svcrdma_lineages_lock);
	svcrdma_lineage_free(oldest);
	return true;
}

void svcrdma_lineage_make_room(void)
{
	while (svcrdma_cache_is_nearly_full() && svcrdma_lineage_forget_oldest(0))
		cond_resched();
}

static void svcrdma_lineage_forget_older(unsigned long age)
{
	while (svcrdma_lineage_forget_oldest(age))
		cond_resched();
}

void svcrdma_lineage_forget_all(void)
{
	svcrdma_lineage_forget_older(0);
}

static struct svcrdma_lineage *svcrdma_lineage_alloc(const struct svcrdma_conn *conn)
{
	struct svcrdma_lineage *lineage = kzalloc(sizeof(*lineage), GFP_KERNEL);

	if (!lineage)
		return NULL;
	INIT_LIST_HEAD(&lineage->unused);
	lineage->net = conn->client->net;
	memcpy(lineage->name, conn->claimed.name, sizeof(lineage->name));
	lineage->generation = svcrdma_conn_generation(conn) - 1;
	lineage->callback_generation = lineage->generation;
	svcrdma_running_init(&lineage->running);
	svcrdma_cache_init(&lineage->cache, sizeof(*lineage));
	return lineage;
}

/* Returns the lineage of that name, which is @fresh if there was none. */
static struct svcrdma_lineage *svcrdma_lineage_insert(struct svcrdma_lineage *fresh)
{
	struct svcrdma_lineage *known;
	static u32 seed;
	u32 hash;

	lockdep_assert_held(&svcrdma_lineages_lock);
	get_random_once(&seed, sizeof(seed));
	hash = jhash(fresh->name, sizeof(fresh->name), seed);
	hash_for_each_possible(svcrdma_lineages, known, node, hash)
		if (known->net == fresh->net && !memcmp(known->name, fresh->name, sizeof(known->name)))
			return known;
	hash_add(svcrdma_lineages, &fresh->node, hash);
	return fresh;
}

/*
 * From now on no call of an earlier connection starts, although closing that takes
 * a while. Returns a cause if @conn must end instead.
 */
struct rpcrdma_cause svcrdma_lineage_take_over(struct svcrdma_conn *conn)
{
	struct svcrdma_lineage *lineage, *fresh = svcrdma_lineage_alloc(conn);
	bool is_later;

	lockdep_assert_held(&conn->mutex);
	if (!fresh)
		return RPCRDMA_CAUSE(NO_MEMORY);
	spin_lock(&svcrdma_lineages_lock);
	lineage = svcrdma_lineage_insert(fresh);
	/* An abandoned attempt can arrive late, and must not replace its own successor. */
	is_later = rpcrdma_serial_is_later(svcrdma_conn_generation(conn), lineage->generation);
	if (is_later) {
		if (lineage->latest)
			svcrdma_conn_fault(lineage->latest, RPCRDMA_CAUSE(DISCONNECTED));
		lineage->latest = conn;
		WRITE_ONCE(lineage->generation, svcrdma_conn_generation(conn));
		lineage->users++;
		list_del_init(&lineage->unused);
		/* Pairs with svcrdma_conn_lineage(). */
		smp_store_release(&conn->lineage, lineage);
	}
	spin_unlock(&svcrdma_lineages_lock);

	if (lineage != fresh)
		svcrdma_lineage_free(fresh);
	svcrdma_lineage_forget_older(KEPT_FOR);
	svcrdma_lineage_make_room();
	return is_later ? RPCRDMA_CAUSE(NONE) : RPCRDMA_CAUSE(DISCONNECTED);
}

void svcrdma_lineage_leave(struct svcrdma_conn *conn)
{
	WARN_ON_ONCE(!conn->shut);
	spin_lock(&svcrdma_lineages_lock);
	if (conn->lineage && conn->lineage->latest == conn)
		conn->lineage->latest = NULL;
	spin_unlock(&svcrdma_lineages_lock);
}

void svcrdma_lineage_put(struct svcrdma_lineage *lineage)
{
	spin_lock(&svcrdma_lineages_lock);
	if (!WARN_ON_ONCE(!lineage->users) && !--lineage->users) {
		lineage->unused_since = jiffies;
		list_add_tail(&lineage->unused, &svcrdma_unused_lineages);
	}
	spin_unlock(&svcrdma_lineages_lock);
}
