// SPDX-License-Identifier: GPL-2.0
/*
 * Send Queues that die or spoil data without a word, and peers that refuse a
 * zero-length RDMA Write. Nothing here sleeps.
 */
#include <linux/module.h>
#include <linux/xarray.h>

#include "wrfault.h"

#define QP_NUMBER_BITS 24
#define MISSING_BYTES 16

static int silent_send_queue, blank_writes, short_reads, refuse_probes, probes;
static unsigned int probe_key;

module_param(silent_send_queue, int, 0644);
MODULE_PARM_DESC(silent_send_queue, "Send Queues that, from their next Send on, execute and complete nothing");
module_param(blank_writes, int, 0644);
MODULE_PARM_DESC(blank_writes, "RDMA Writes that are to begin with zeroes in place of their data");
module_param(short_reads, int, 0644);
MODULE_PARM_DESC(short_reads, "RDMA Reads that are to succeed without their last bytes, and to fail what follows");
module_param(refuse_probes, int, 0644);
MODULE_PARM_DESC(refuse_probes, "zero-length RDMA Writes for the peer to refuse: a remote access error");
module_param(probes, int, 0644);
MODULE_PARM_DESC(probes, "zero-length RDMA Writes posted, other than in the error state");
module_param(probe_key, uint, 0644);
MODULE_PARM_DESC(probe_key, "the rkey of the last of those");

static DEFINE_XARRAY_FLAGS(silent_queues, XA_FLAGS_LOCK_IRQ);

static unsigned long index_of(const struct ib_qp *qp)
{
	return (unsigned long)qp->device->index << QP_NUMBER_BITS | qp->qp_num;
}

/* An entry outlasts its queue pair, whose number 5.15 gives to the very next. */
void wrfault_sendq_forget(const struct ib_qp *qp)
{
	xa_erase_irq(&silent_queues, index_of(qp));
}

static bool silence(struct ib_qp *qp)
{
	unsigned long flags;
	bool silenced;

	xa_lock_irqsave(&silent_queues, flags);
	silenced = !__xa_insert(&silent_queues, index_of(qp), xa_mk_value(1), GFP_ATOMIC);
	if (silenced && !wrfault_take(&silent_send_queue)) {
		__xa_erase(&silent_queues, index_of(qp));
		silenced = false;
	}
	xa_unlock_irqrestore(&silent_queues, flags);
	return silenced;
}

static bool has_failed(struct ib_qp *qp)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;

	/* Soft-RoCE answers without sleeping. */
	return ib_query_qp(qp, &attr, IB_QP_STATE, &init) || attr.qp_state == IB_QPS_ERR;
}

/* The whole chain is lost with its Send. */
static bool is_silent(struct ib_qp *qp, const struct ib_send_wr *wr)
{
	if (xa_load(&silent_queues, index_of(qp)))
		return true;
	for (; wr && READ_ONCE(silent_send_queue) > 0; wr = wr->next)
		if (wrfault_is_send(wr) && wrfault_is_long_enough(wr))
			return !has_failed(qp) && silence(qp);
	return false;
}

/* Counts the probes in a chain, and returns the first. In the error state they mark the flush. */
static struct ib_rdma_wr *note_probes(struct ib_qp *qp, const struct ib_send_wr *wr)
{
	const struct ib_rdma_wr *first = NULL;

	for (; wr; wr = wr->next) {
		if (wr->opcode != IB_WR_RDMA_WRITE || wrfault_length(wr) || has_failed(qp))
			continue;
		WRITE_ONCE(probe_key, rdma_wr(wr)->rkey);
		wrfault_count(&probes);
		first = first ?: rdma_wr(wr);
	}
	return (struct ib_rdma_wr *)first;
}

/* Soft-RoCE checks the key only of a Write that carries something, so give it a byte. */
static int post_refused(struct ib_qp *qp, const struct ib_send_wr *wr,
			const struct ib_send_wr **bad_wr, struct ib_rdma_wr *probe)
{
	struct ib_sge byte = {
		.addr = (uintptr_t)page_address(ZERO_PAGE(0)),
		.length = 1,
		.lkey = qp->pd->local_dma_lkey,
	};
	struct ib_rdma_wr original = *probe;
	int error;

	probe->wr.sg_list = &byte;
	probe->wr.num_sge = 1;
	probe->rkey = UNUSED_KEY;
	error = wrfault_rxe.post_send(qp, wr, bad_wr);
	*probe = original;
	return error;
}

static struct ib_sge *find_page_to_blank(const struct ib_send_wr *wr)
{
	for (; wr && READ_ONCE(blank_writes) > 0; wr = wr->next)
		if (wr->opcode == IB_WR_RDMA_WRITE && wr->num_sge && wr->sg_list->length >= 64 &&
		    wr->sg_list->length <= PAGE_SIZE && wrfault_take(&blank_writes))
			return wr->sg_list;
	return NULL;
}

static int post_blanked(struct ib_qp *qp, const struct ib_send_wr *wr,
			const struct ib_send_wr **bad_wr, struct ib_sge *page)
{
	u64 address = page->addr;
	int error;

	page->addr = (uintptr_t)page_address(ZERO_PAGE(0));
	error = wrfault_rxe.post_send(qp, wr, bad_wr);
	page->addr = address;
	return error;
}

static struct ib_sge *last_sge(const struct ib_send_wr *wr)
{
	return &wr->sg_list[wr->num_sge - 1];
}

/* The last of the chain that can be. */
static struct ib_send_wr *find_read_to_shorten(const struct ib_send_wr *wr)
{
	const struct ib_send_wr *found = NULL;

	for (; wr && READ_ONCE(short_reads) > 0; wr = wr->next)
		if (wr->opcode == IB_WR_RDMA_READ && wr->num_sge && last_sge(wr)->length > MISSING_BYTES)
			found = wr;
	return found && wrfault_take(&short_reads) ? (struct ib_send_wr *)found : NULL;
}

static int post_shortened(struct ib_qp *qp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr, struct ib_send_wr *read)
{
	int error;

	last_sge(read)->length -= MISSING_BYTES;
	if (read->next && read->next->opcode == IB_WR_RDMA_READ)
		container_of(read->next, struct ib_rdma_wr, wr)->rkey = UNUSED_KEY;
	error = wrfault_rxe.post_send(qp, wr, bad_wr);
	last_sge(read)->length += MISSING_BYTES;
	return error;
}

int wrfault_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr)
{
	struct ib_send_wr *read;
	struct ib_rdma_wr *probe;
	struct ib_sge *page;

	/* From user space this is only a doorbell. */
	if (qp->qp_type != IB_QPT_RC || qp->uobject)
		return wrfault_rxe.post_send(qp, wr, bad_wr);
	probe = note_probes(qp, wr);
	if (is_silent(qp, wr))
		return 0;
	if (probe && wrfault_take(&refuse_probes))
		return post_refused(qp, wr, bad_wr, probe);
	read = find_read_to_shorten(wr);
	if (read)
		return post_shortened(qp, wr, bad_wr, read);
	page = find_page_to_blank(wr);
	return page ? post_blanked(qp, wr, bad_wr, page) : wrfault_rxe.post_send(qp, wr, bad_wr);
}

void wrfault_sendq_stop(void)
{
	xa_destroy(&silent_queues);
}
