// SPDX-License-Identifier: GPL-2.0
/*
 * The buffers that an RPC is encoded into and decoded from, and the task's
 * waits: for its reply, for its turn as a suspect, and for the fence.
 *
 * The server never reaches these buffers.
 */
#include <linux/slab.h>
#include <rpcrdma/compat.h>

#include "base/tunables.h"
#include "changes.h"
#include "conn/calls.h"
#include "slot.h"

#define SMALLEST_SLOT	4096UL
/* Enough to keep writeback going when no more can be allocated. */
#define PREALLOC_SLOTS	4
/* NFSv4 reserves 2 KiB for a security label, so its calls can outgrow the smallest. */
#define PREALLOC_SIZE	6144

/* Not vmalloc memory, because GSS builds scatterlists over it. */
static struct xprtrdma_slot *xprtrdma_slot_alloc(size_t size, gfp_t gfp)
{
	struct xprtrdma_slot *slot;

	size = max(roundup_pow_of_two(struct_size(slot, buffer, size)), SMALLEST_SLOT);
	slot = kmalloc(size, gfp);
	if (slot)
		slot->size = size - sizeof(*slot);
	return slot;
}

int xprtrdma_slot_prealloc(struct xprtrdma_link *link)
{
	int i;

	for (i = 0; i < PREALLOC_SLOTS; i++) {
		struct xprtrdma_slot *slot = xprtrdma_slot_alloc(PREALLOC_SIZE, GFP_KERNEL);

		if (!slot)
			return -ENOMEM;
		slot->number = link->slot_count++;
		list_add(&slot->node, &link->free_slots);
	}
	return 0;
}

void xprtrdma_slot_free_all(struct xprtrdma_link *link)
{
	struct xprtrdma_slot *slot, *next;

	WARN_ON_ONCE(!list_empty(&link->sent_slots));
	list_for_each_entry_safe(slot, next, &link->free_slots, node)
		kfree(slot);
}

static struct xprtrdma_slot *xprtrdma_slot_choose(struct xprtrdma_link *link, size_t size)
{
	struct xprtrdma_slot *slot;

	lockdep_assert_held(&link->lock);
	list_for_each_entry(slot, &link->free_slots, node)
		if (slot->size >= size)
			return slot;
	return list_first_entry_or_null(&link->free_slots, struct xprtrdma_slot, node);
}

/* Takes a free slot that is large enough, or puts such a one in the place of another. */
static struct xprtrdma_slot *xprtrdma_slot_get(struct xprtrdma_link *link, size_t size)
{
	struct xprtrdma_slot *slot, *larger = NULL;

	spin_lock(&link->lock);
	slot = xprtrdma_slot_choose(link, size);
	if (slot)
		list_del(&slot->node);
	spin_unlock(&link->lock);
	if (slot && slot->size >= size)
		return slot;

	larger = xprtrdma_slot_alloc(size, compat_task_gfp_mask());
	spin_lock(&link->lock);
	if (larger)
		larger->number = slot ? slot->number : link->slot_count++;
	if (larger && slot)
		link->slot_growth += larger->size - slot->size;
	else if (slot)
		list_add(&slot->node, &link->free_slots);
	spin_unlock(&link->lock);
	if (larger)
		kfree(slot);
	return larger;
}

int xprtrdma_slot_attach(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	size_t size = rqst->rq_callsize + rqst->rq_rcvsize + XPRTRDMA_REPLY_SLACK + XDR_UNIT;
	struct xprtrdma_slot *slot = xprtrdma_slot_get(xprtrdma_link_of(rqst->rq_xprt), size);

	if (!slot)
		return -ENOMEM;
	slot->rqst = rqst;
	slot->procedure = rpcrdma_task_procedure(task);
	slot->is_changing = xprtrdma_is_changing(task);
	slot->is_gpu = false;
	slot->conn = NULL;
	slot->bound_to = NULL;
	slot->was_lost_on_rdma = false;
	slot->awaits_rdma = false;
	slot->awaits_fence = false;
	slot->record = (struct xprtrdma_record){};
	slot->pauses = 0;
	slot->paused_until = 0;
	slot->park_ms = 0;
	slot->awaits_path = false;
	slot->times_out_at = 0;
	slot->is_starved = false;
	slot->starved_ms = 0;
	slot->starved_at = 0;
	slot->quarantined = false;
	rqst->rq_buffer = slot->buffer;
	rqst->rq_rbuffer = slot->buffer + rqst->rq_callsize;
	return 0;
}

void xprtrdma_slot_note_rdma_wait(struct xprtrdma_link *link, struct xprtrdma_slot *slot, bool waits)
{
	lockdep_assert_held(&link->lock);
	if (waits == slot->awaits_rdma)
		return;
	WRITE_ONCE(link->rdma_calls, link->rdma_calls + (waits ? 1 : -1));
	slot->awaits_rdma = waits;
	slot->awaits_rdma_since = xprtrdma_now();
}

static void xprtrdma_slot_unbind(struct xprtrdma_link *link, struct xprtrdma_slot *slot)
{
	struct xprtrdma_path *path = slot->bound_to;

	lockdep_assert_held(&link->lock);
	if (!path)
		return;
	WRITE_ONCE(path->selector.bound.calls, path->selector.bound.calls - 1);
	if (slot->is_gpu && path->selector.bound.gpu_calls)
		WRITE_ONCE(path->selector.bound.gpu_calls, path->selector.bound.gpu_calls - 1);
	slot->bound_to = NULL;
}

void xprtrdma_slot_note_sent(struct xprtrdma_link *link, struct xprtrdma_slot *slot,
			     struct xprtrdma_conn *conn)
{
	lockdep_assert_held(&link->lock);
	WARN_ON_ONCE(slot->conn);
	WRITE_ONCE(slot->conn, conn);
	slot->was_lost_on_rdma &= !xprtrdma_conn_is_tcp(conn);
	slot->xid = be32_to_cpu(slot->rqst->rq_xid);
	slot->sent_at = xprtrdma_now();
	slot->starved_ms = 0;
	list_add_tail(&slot->node, &link->sent_slots);
}

/* The call is no longer in flight, or no longer its task's concern. */
void xprtrdma_slot_note_ended(struct xprtrdma_link *link, struct xprtrdma_slot *slot)
{
	lockdep_assert_held(&link->lock);
	list_del(&slot->node);
	WRITE_ONCE(slot->conn, NULL);
	if (slot->awaits_fence)
		wake_up_all(&link->fenced);
}

/*
 * The server can reach the pages of a READ or WRITE that is ending unanswered.
 * Invalidating their key would break the connection as soon as the server used
 * it, so give the reply a moment, and only then fence the connection.
 */
static void xprtrdma_slot_await_fence(struct xprtrdma_link *link, struct xprtrdma_slot *slot)
{
	wait_event_timeout(link->fenced, !READ_ONCE(slot->conn),
			   msecs_to_jiffies(xprtrdma_tunable(abandon_grace_ms)));
	spin_lock(&link->lock);
	if (slot->conn)
		xprtrdma_conn_fault(slot->conn, RPCRDMA_CAUSE(CALL_ABANDONED, .xid = slot->xid));
	spin_unlock(&link->lock);
	/* FENCING's deadline bounds this. */
	wait_event(link->fenced, !READ_ONCE(slot->conn));
}

/* When this returns, SUNRPC gives the RPC's pages back to their owner. */
void xprtrdma_slot_detach(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	struct xprtrdma_link *link = xprtrdma_link_of(rqst->rq_xprt);
	struct xprtrdma_slot *slot = xprtrdma_slot_of(rqst);

	spin_lock(&link->lock);
	if (slot->conn && xprtrdma_calls_abandon(slot->conn, slot->xid)) {
		xprtrdma_slot_note_ended(link, slot);
	} else if (slot->conn) {
		slot->awaits_fence = true;
		spin_unlock(&link->lock);
		xprtrdma_slot_await_fence(link, slot);
		spin_lock(&link->lock);
	}
	xprtrdma_slot_unbind(link, slot);
	xprtrdma_slot_note_rdma_wait(link, slot, false);
	list_add(&slot->node, &link->free_slots);
	spin_unlock(&link->lock);
}

/* Older kernels run this for a task that was killed too. */
static void xprtrdma_slot_unpark(struct rpc_task *task)
{
	rpcrdma_rqst_forget_connection(task->tk_rqstp);
	task->tk_status = rpcrdma_task_error(task) ?: -EAGAIN;
}

/* The suspect ahead may have been answered since, when there was nobody to wake. */
static u32 xprtrdma_slot_quarantine_left(struct xprtrdma_link *link, struct xprtrdma_slot *slot)
{
	u32 left;

	spin_lock(&link->lock);
	left = xprtrdma_suspect_wait(&link->quarantine, &slot->record, xprtrdma_now());
	spin_unlock(&link->lock);
	return max(left, 1U);
}

/*
 * Has the task fetch a quick reply itself. To SUNRPC and the workers that is no different
 * from a task that was preempted before it took the lock. Returns true if the reply has come.
 */
static bool xprtrdma_slot_poll_for_reply(struct xprtrdma_link *link, struct xprtrdma_slot *slot)
	__must_hold(&link->xprt.queue_lock)
{
	u32 timeout_ms = xprtrdma_tunable(reply_wait_ms);
	struct xprtrdma_conn *conn;
	bool waits;

	/* PREEMPT_RT could preempt it in mid-poll, and a GPU's reply would go to a worker anyway. */
	if (!timeout_ms || IS_ENABLED(CONFIG_PREEMPT_RT) || slot->is_gpu)
		return false;
	/* Not if it may be starved, nor in a rescuer, whose other tasks would wait during reclaim. */
	if (task_nice(current) || current->policy == SCHED_IDLE)
		return false;
	spin_lock(&link->lock);
	conn = slot->conn;
	waits = conn && conn->protocol->begin_wait &&
		conn->protocol->begin_wait(conn, slot->xid, timeout_ms);
	spin_unlock(&link->lock);
	if (!waits)
		return false;
	spin_unlock(&link->xprt.queue_lock);
	conn->protocol->wait(conn, &slot->conn);
	spin_lock(&link->xprt.queue_lock);
	return !rpcrdma_task_awaits_reply(slot->rqst->rq_task);
}

/*
 * SUNRPC's send queue is ordered, so refusing one call would stop them all. We
 * accept it instead, and its task sleeps here until it is time to send it again.
 */
void xprtrdma_slot_wait_for_reply(struct rpc_task *task)
{
	struct rpc_rqst *rqst = task->tk_rqstp;
	struct xprtrdma_slot *slot = xprtrdma_slot_of(rqst);
	struct xprtrdma_link *link = xprtrdma_link_of(rqst->rq_xprt);
	u32 park_ms;

	lockdep_assert_held(&link->xprt.queue_lock);
	if (xprtrdma_slot_poll_for_reply(link, slot) || compat_exit_if_failed(task))
		return;
	park_ms = slot->quarantined ? xprtrdma_slot_quarantine_left(link, slot) : slot->park_ms;
	/* Its reply has come and was of no use, as with a bad GSS verifier. No other will. */
	if (!park_ms && !READ_ONCE(slot->conn) && xprt_connected(rqst->rq_xprt) &&
	    rqst->rq_connect_cookie == READ_ONCE(rqst->rq_xprt->connect_cookie))
		park_ms = XPRTRDMA_RETRY_MS;
	if (park_ms)
		rpc_sleep_on_timeout(slot->is_starved ? &link->starved : &link->parked, task,
				     xprtrdma_slot_unpark, jiffies + msecs_to_jiffies(park_ms));
	else
		xprt_wait_for_reply_request_def(task);
	/* That may have opened when there was nobody to wake. */
	if (slot->awaits_path && !slot->awaits_rdma &&
	    (slot->bound_to == READ_ONCE(link->active) || READ_ONCE(link->open_spare)))
		rpc_wake_up_queued_task(&link->parked, task);
}

/* For a call that ends unanswered, under the same hold of the lock. */
void xprtrdma_slot_resend(struct rpc_rqst *rqst)
{
	lockdep_assert_held(&rqst->rq_xprt->queue_lock);
	rpcrdma_rqst_forget_connection(rqst);
	rpc_wake_up_queued_task(&rqst->rq_xprt->pending, rqst->rq_task);
}
