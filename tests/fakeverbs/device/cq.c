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
	struct list_head entries;
	u32 size;
	bool attached, broken, polling, armed;
	bool owes_flush;
};

static struct cq *cq_of(struct ib_cq *cq)
{
	return container_of(cq, struct cq, cq);
}

struct ib_cq *ib_alloc_cq_any(struct ib_device *device, void *context, int entries, int polling)
{
	struct cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL);

	fake_check(entries <= device->attrs.max_cqe, "a CQ exceeds the device's limit");
	if (!cq)
		return ERR_PTR(-ENOMEM);
	cq->cq.cq_context = context;
	cq->cq.dim = &fake.moderated;
	cq->size = entries;
	cq->armed = true;
	INIT_LIST_HEAD(&cq->entries);
	return &cq->cq;
}

/* Entries that are there already raise no interrupt. */
int ib_req_notify_cq(struct ib_cq *cq, int flags)
{
	cq_of(cq)->armed = true;
	return flags & IB_CQ_REPORT_MISSED_EVENTS && !list_empty(&cq_of(cq)->entries);
}

static void interrupt(struct cq *cq)
{
	struct mutex disabled = {};

	if (!cq->armed)
		return;
	cq->armed = false;
	spin_lock(&disabled);
	cq->cq.comp_handler(&cq->cq, cq->cq.cq_context);
	spin_unlock(&disabled);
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
	interrupt(cq_of(cq));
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
	interrupt(cq);
	if (flushed && queue && fake.flush == FAKE_FLUSH_TWICE) {
		fake.repeated_flushes++;
		fake_cq_add(ib_cq, wc, NULL, 0);
	}
}

static void deliver(struct cq *cq, struct cq_entry *entry)
{
	struct ib_wc *wc = &entry->wc;
	u64 copied = fake.pages_copied;

	list_del(&entry->node);
	if (entry->queue)
		fake_queue_retire(entry->queue, entry->serial);
	if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
		fake_mr_release(wc->ex.invalidate_rkey);
	if (wc->status != IB_WC_SUCCESS)
		ASAN_POISON_MEMORY_REGION(&wc->byte_len, sizeof(*wc) - offsetof(struct ib_wc, byte_len));
	if (fake.polls_atomically)
		local_bh_disable();
	wc->wr_cqe->done(&cq->cq, wc);
	if (fake.polls_atomically)
		local_bh_enable();
	fake.most_copied_by_handler = max(fake.most_copied_by_handler, fake.pages_copied - copied);
	free(entry);
}

int ib_process_cq_direct(struct ib_cq *ib_cq, int budget)
{
	struct cq *cq = cq_of(ib_cq);
	int count;

	if (fake.polls_atomically && !fake_in_worker())
		fake_check(!preemptible(), "a process can be preempted while it polls");
	else
		might_sleep();
	fake_check(cq->attached, "a CQ is polled while or after its queue pair is destroyed");
	fake_check(!cq->polling, "a CQ is polled twice at once");
	cq->polling = true;
	for (count = 0; count < budget && !list_empty(&cq->entries); count++)
		deliver(cq, list_first_entry(&cq->entries, struct cq_entry, node));
	cq->polling = false;
	*(fake_in_worker() ? &fake.polled_by_workers : &fake.polled_by_threads) += count;
	return count;
}
