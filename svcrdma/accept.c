// SPDX-License-Identifier: GPL-2.0
/*
 * The way from a connect request to nfsd, paced so that a whole cluster can ask at
 * once and each connection is set up only once.
 *
 * Requests wait in order and cost little; the CM asks their clients for more time.
 * A device sets up a few at a time, as its firmware would take turns anyway. nfsd
 * gets them no faster than they come into use, because it evicts the oldest of too
 * many that have not. A connection that ends leaves at once, from any stage.
 */
#include <rpcrdma/compat.h>

#include "accept.h"
#include "tunables.h"

/* Devices hash to these, so that one whose driver is stuck does not stop the others. */
#define BUCKETS			8
#define SETUPS_PER_BUCKET	4
/* These have their buffers. While nfsd is stuck, further requests wait without. */
#define MAX_SET_UP		256
/* nfsd allows 64, and has a listener for each address family. */
#define MAX_EVICTABLE		32
/* One that is idle so long has nothing to lose, and none holds up the next for longer. */
#define FIRST_CALL_MS		250
#define NEXT_CALL_MS		25
/* From the accept, so that those which never end it run out together. */
#define HANDSHAKE_MS		2500
#define LONGEST_HANDOVER_MS	5000
#define REVIEW_MS		10

struct svcrdma_accept_bucket {
	struct list_head requests;
	u32 setups;
};

struct svcrdma_accept_queue {
	struct kref ref;		/* the listener's, and each connection's until it leaves */
	spinlock_t lock;
	struct svc_xprt *listener;	/* NULL once closed */
	struct svcrdma_accept_bucket buckets[BUCKETS];
	u32 next_bucket;
	struct list_head stages[SVCRDMA_ACCEPT_STAGES];	/* but requests are in their buckets */
	u32 counts[SVCRDMA_ACCEPT_STAGES];
	struct delayed_work review;
};

static struct svcrdma_conn *svcrdma_accept_first(struct list_head *list)
{
	return list_first_entry_or_null(list, struct svcrdma_conn, accept.node);
}

static void svcrdma_accept_move(struct svcrdma_conn *conn, enum svcrdma_accept_stage stage)
{
	struct svcrdma_accept_entry *entry = &conn->accept;
	struct svcrdma_accept_queue *queue = entry->queue;

	lockdep_assert_held(&queue->lock);
	if (entry->stage != SVCRDMA_ACCEPT_STAGES) {
		list_del(&entry->node);
		WRITE_ONCE(queue->counts[entry->stage], queue->counts[entry->stage] - 1);
	}
	entry->bucket->setups += (stage == SVCRDMA_SETTING_UP) -
				 (entry->stage == SVCRDMA_SETTING_UP);
	entry->stage = stage;
	if (stage == SVCRDMA_ACCEPT_STAGES)
		return;
	list_add_tail(&entry->node, stage == SVCRDMA_REQUESTED ? &entry->bucket->requests :
								 &queue->stages[stage]);
	WRITE_ONCE(queue->counts[stage], queue->counts[stage] + 1);
}

static void svcrdma_accept_start_setups(struct svcrdma_accept_queue *queue)
{
	u32 passed = 0;

	lockdep_assert_held(&queue->lock);
	while (passed++ < BUCKETS &&
	       queue->counts[SVCRDMA_SETTING_UP] + queue->counts[SVCRDMA_SET_UP] < MAX_SET_UP) {
		struct svcrdma_accept_bucket *bucket =
			&queue->buckets[queue->next_bucket++ % BUCKETS];
		struct svcrdma_conn *conn = svcrdma_accept_first(&bucket->requests);

		if (!conn || bucket->setups == SETUPS_PER_BUCKET)
			continue;
		svcrdma_accept_move(conn, SVCRDMA_SETTING_UP);
		svcrdma_conn_kick(conn);
		passed = 0;
	}
}

/* Until it is attached, it has no svc_xprt to ask. */
static bool svcrdma_accept_is_safe(const struct svcrdma_conn *conn)
{
	return READ_ONCE(conn->attached) && !compat_may_be_evicted(&conn->xprt);
}

static bool svcrdma_accept_has_passed(unsigned long since, u32 ms)
{
	return time_after_eq(jiffies, since + msecs_to_jiffies(ms));
}

static bool svcrdma_accept_handover_is_done(const struct svcrdma_conn *conn)
{
	unsigned long handed_over_at = conn->accept.handed_over_at;
	unsigned long established_at = READ_ONCE(conn->established_at);
	unsigned long replied_at = READ_ONCE(conn->replied_at);

	if (svcrdma_accept_has_passed(handed_over_at, LONGEST_HANDOVER_MS))
		return true;
	if (READ_ONCE(conn->active_calls))
		return false;
	if (replied_at)
		return svcrdma_accept_has_passed(replied_at, NEXT_CALL_MS);
	/* A client that is still busy with its handshake cannot have called. */
	if (!established_at)
		return svcrdma_accept_has_passed(READ_ONCE(conn->state_since), HANDSHAKE_MS);
	return svcrdma_accept_has_passed(established_at, FIRST_CALL_MS) &&
	       svcrdma_accept_has_passed(handed_over_at, FIRST_CALL_MS);
}

/* nfsd evicts the oldest, so an idle connection still counts against a busy one before it. */
static bool svcrdma_accept_can_hand_over(struct svcrdma_accept_queue *queue)
{
	struct list_head *handed_over = &queue->stages[SVCRDMA_HANDED_OVER];
	struct svcrdma_conn *conn, *next;

	lockdep_assert_held(&queue->lock);
	if (!queue->counts[SVCRDMA_SET_UP])
		return false;
	list_for_each_entry_safe(conn, next, handed_over, accept.node)
		if (svcrdma_accept_is_safe(conn) ||
		    (conn == svcrdma_accept_first(handed_over) &&
		     svcrdma_accept_handover_is_done(conn)))
			svcrdma_accept_move(conn, SVCRDMA_ACCEPT_STAGES);
	if (queue->counts[SVCRDMA_HANDED_OVER] < MAX_EVICTABLE)
		return true;
	queue_delayed_work(system_power_efficient_wq, &queue->review, msecs_to_jiffies(REVIEW_MS));
	return false;
}

/* After every change. */
static void svcrdma_accept_advance(struct svcrdma_accept_queue *queue)
{
	struct svc_xprt *listener = queue->listener;

	lockdep_assert_held(&queue->lock);
	if (!listener)
		return;
	svcrdma_accept_start_setups(queue);
	if (!svcrdma_accept_can_hand_over(queue)) {
		clear_bit(XPT_CONN, &listener->xpt_flags);
		return;
	}
	set_bit(XPT_CONN, &listener->xpt_flags);
	smp_mb__after_atomic();	/* either we see XPT_BUSY clear, or its clearer sees XPT_CONN */
	svc_xprt_enqueue(listener);
}

static void svcrdma_accept_review(struct work_struct *work)
{
	struct svcrdma_accept_queue *queue = container_of(work, struct svcrdma_accept_queue,
							  review.work);

	spin_lock(&queue->lock);
	svcrdma_accept_advance(queue);
	spin_unlock(&queue->lock);
}

struct svcrdma_accept_queue *svcrdma_accept_create(struct svc_xprt *listener)
{
	struct svcrdma_accept_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL);
	int i;

	if (!queue)
		return NULL;
	kref_init(&queue->ref);
	spin_lock_init(&queue->lock);
	queue->listener = listener;
	for (i = 0; i < BUCKETS; i++)
		INIT_LIST_HEAD(&queue->buckets[i].requests);
	for (i = 0; i < SVCRDMA_ACCEPT_STAGES; i++)
		INIT_LIST_HEAD(&queue->stages[i]);
	INIT_DELAYED_WORK(&queue->review, svcrdma_accept_review);
	return queue;
}

static void svcrdma_accept_free(struct kref *ref)
{
	kfree(container_of(ref, struct svcrdma_accept_queue, ref));
}

void svcrdma_accept_put(struct svcrdma_accept_queue *queue)
{
	kref_put(&queue->ref, svcrdma_accept_free);
}

bool svcrdma_accept_is_full(const struct svcrdma_accept_queue *queue)
{
	return READ_ONCE(queue->counts[SVCRDMA_AWAITS_KEY]) +
	       READ_ONCE(queue->counts[SVCRDMA_REQUESTED]) >= svcrdma_tunable(listen_backlog);
}

bool svcrdma_accept_owes_answer(struct svcrdma_accept_queue *queue)
{
	bool owes;

	spin_lock(&queue->lock);
	owes = queue->counts[SVCRDMA_AWAITS_KEY] || queue->counts[SVCRDMA_REQUESTED] ||
	       queue->counts[SVCRDMA_SETTING_UP];
	spin_unlock(&queue->lock);
	return owes;
}

/* For a new connection, whose worker has not run. */
void svcrdma_accept_add(struct svcrdma_accept_queue *queue, struct svcrdma_conn *conn)
{
	kref_get(&queue->ref);
	conn->accept = (struct svcrdma_accept_entry){
		.queue = queue,
		.stage = SVCRDMA_ACCEPT_STAGES,
		.bucket = &queue->buckets[svcrdma_conn_device(conn)->index % BUCKETS],
	};
	spin_lock(&queue->lock);
	WARN_ON_ONCE(!queue->listener);
	svcrdma_accept_move(conn, SVCRDMA_AWAITS_KEY);
	spin_unlock(&queue->lock);
}

static void svcrdma_accept_reach(struct svcrdma_conn *conn, enum svcrdma_accept_stage stage)
{
	struct svcrdma_accept_queue *queue = conn->accept.queue;

	spin_lock(&queue->lock);
	svcrdma_accept_move(conn, stage);
	svcrdma_accept_advance(queue);
	spin_unlock(&queue->lock);
}

void svcrdma_accept_admit(struct svcrdma_conn *conn)
{
	svcrdma_accept_reach(conn, SVCRDMA_REQUESTED);
}

void svcrdma_accept_set_up(struct svcrdma_conn *conn)
{
	svcrdma_accept_reach(conn, SVCRDMA_SET_UP);
}

/* Returns a reference for nfsd, or NULL. */
struct svcrdma_conn *svcrdma_accept_take(struct svcrdma_accept_queue *queue)
{
	struct svcrdma_conn *conn = NULL;

	spin_lock(&queue->lock);
	if (queue->listener && svcrdma_accept_can_hand_over(queue)) {
		conn = svcrdma_accept_first(&queue->stages[SVCRDMA_SET_UP]);
		kref_get(&conn->ref);
		conn->accept.handed_over_at = jiffies;
		svcrdma_accept_move(conn, SVCRDMA_HANDED_OVER);
	}
	svcrdma_accept_advance(queue);
	spin_unlock(&queue->lock);
	return conn;
}

/* Once, from the fence. Afterwards the queue does not kick @conn. */
void svcrdma_accept_leave(struct svcrdma_conn *conn)
{
	svcrdma_accept_reach(conn, SVCRDMA_ACCEPT_STAGES);
	svcrdma_accept_put(conn->accept.queue);
}

static void svcrdma_accept_end_all(struct list_head *list)
{
	struct svcrdma_conn *conn;

	list_for_each_entry(conn, list, accept.node)
		svcrdma_conn_fault(conn, RPCRDMA_CAUSE(SERVICE_CLOSED));
}

/* Once no request can come. Ends the connections that nfsd does not have. */
void svcrdma_accept_close(struct svcrdma_accept_queue *queue)
{
	int i;

	spin_lock(&queue->lock);
	queue->listener = NULL;
	svcrdma_accept_end_all(&queue->stages[SVCRDMA_AWAITS_KEY]);
	for (i = 0; i < BUCKETS; i++)
		svcrdma_accept_end_all(&queue->buckets[i].requests);
	svcrdma_accept_end_all(&queue->stages[SVCRDMA_SETTING_UP]);
	svcrdma_accept_end_all(&queue->stages[SVCRDMA_SET_UP]);
	spin_unlock(&queue->lock);
	cancel_delayed_work_sync(&queue->review);
}
