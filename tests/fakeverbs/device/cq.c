// SPDX-License-Identifier: GPL-2.0
/* Completion queues, each of which serves one queue pair. */
#include <sanitizer/asan_interface.h>

#include "device.h"

struct cq_entry {
	struct list_head node;
	struct fake_queue *queue;	/* NULL for a repeat */
	u32 serial;
	struct ib_wc wc;
};

struct cq {
	struct ib_cq cq;
	struct list_head node, entries;
	u32 size;
	bool attached, broken, polling;
	bool owes_flush;
};

static LIST_HEAD(cqs);

static struct cq *cq_of(struct ib_cq *cq)
{
	return container_of(cq, struct cq, cq);
}

/* Only a late flush takes the way of an interrupt. All else is polled by fake_cq_step(). */
static void on_interrupt(struct ib_cq *cq, void *context)
{
	queue_work(NULL, &cq->work);
}

static void poll_late_flush(struct work_struct *work)
{
	fake_violation("a flush entry is polled while or after its queue pair is destroyed");
}

/* An interrupt may have read the handler just before that was replaced. */
void synchronize_rcu(void)
{
	struct cq *cq;

	might_sleep();
	list_for_each_entry(cq, &cqs, node)
		if (cq->owes_flush && cq->cq.comp_handler != on_interrupt)
			on_interrupt(&cq->cq, cq->cq.cq_context);
}

struct ib_cq *ib_alloc_cq_any(struct ib_device *device, void *context, int entries, int polling)
{
	struct cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL);

	fake_check(entries <= device->attrs.max_cqe, "a CQ exceeds the device's limit");
	if (!cq)
		return ERR_PTR(-ENOMEM);
	cq->cq.cq_context = context;
	cq->cq.comp_handler = on_interrupt;
	INIT_WORK(&cq->cq.work, poll_late_flush);
	cq->size = entries;
	INIT_LIST_HEAD(&cq->entries);
	list_add_tail(&cq->node, &cqs);
	return &cq->cq;
}

static void discard_entries(struct cq *cq)
{
	struct cq_entry *entry, *next;

	list_for_each_entry_safe(entry, next, &cq->entries, node)
		free(entry);
	INIT_LIST_HEAD(&cq->entries);
}

void ib_free_cq(struct ib_cq *ib_cq)
{
	struct cq *cq = cq_of(ib_cq);

	fake_check(!cq->attached, "a CQ is freed before its queue pair");
	fake_check(!cq->polling, "a CQ is freed by its own handler");
	cancel_work_sync(&ib_cq->work);
	list_del(&cq->node);
	kfree(cq);
}

/* A flush completes every request, signalled or not. With room for that, nothing overflows. */
void fake_cq_attach(struct ib_cq *cq, u32 requests)
{
	fake_check(requests <= cq_of(cq)->size, "a CQ would overflow in a flush");
	cq_of(cq)->attached = true;
}

void fake_cq_detach(struct ib_cq *cq)
{
	discard_entries(cq_of(cq));
	cq_of(cq)->attached = false;
	if (!cq_of(cq)->owes_flush)
		return;

	cq_of(cq)->owes_flush = false;
	fake.late_flushes++;
	cq->comp_handler(cq, cq->cq_context);
	fake_run(1);
}

void fake_cq_break(struct ib_cq *cq)
{
	discard_entries(cq_of(cq));
	cq_of(cq)->broken = true;
}

void fake_cq_add(struct ib_cq *ib_cq, struct ib_wc wc, struct fake_queue *queue, u32 serial)
{
	struct cq *cq = cq_of(ib_cq);
	bool flushed = wc.status == IB_WC_WR_FLUSH_ERR;
	struct cq_entry *entry;

	cq->owes_flush |= flushed && fake.flush == FAKE_FLUSH_LATE;
	if (cq->broken || (flushed && (fake.flush == FAKE_FLUSH_LOST || cq->owes_flush))) {
		fake.lost_flushes += flushed;
		return;
	}
	entry = malloc(sizeof(*entry));
	*entry = (struct cq_entry){ .queue = queue, .serial = serial, .wc = wc };
	list_add_tail(&entry->node, &cq->entries);
	if (flushed && queue && fake.flush == FAKE_FLUSH_TWICE) {
		fake.repeated_flushes++;
		fake_cq_add(ib_cq, wc, NULL, 0);
	}
}

static void deliver(struct cq *cq, struct cq_entry *entry)
{
	struct ib_wc *wc = &entry->wc;
	u64 copied = fake.bytes_copied;

	list_del(&entry->node);
	if (entry->queue)
		fake_queue_retire(entry->queue, entry->serial);
	if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
		fake_mr_release(wc->ex.invalidate_rkey);
	if (wc->status != IB_WC_SUCCESS)
		ASAN_POISON_MEMORY_REGION(&wc->byte_len, sizeof(*wc) - offsetof(struct ib_wc, byte_len));
	cq->polling = true;
	wc->wr_cqe->done(&cq->cq, wc);
	cq->polling = false;
	fake.most_copied_by_handler = max(fake.most_copied_by_handler, fake.bytes_copied - copied);
	free(entry);
}

bool fake_cq_step(void)
{
	struct cq *cq;

	list_for_each_entry(cq, &cqs, node) {
		if (!list_empty(&cq->entries) && !cq->polling && cq->cq.comp_handler == on_interrupt) {
			deliver(cq, list_first_entry(&cq->entries, struct cq_entry, node));
			return true;
		}
	}
	return false;
}
