// SPDX-License-Identifier: GPL-2.0
/* The other end of the wire: what it can do to the adapter, and the adapter to it. */
#include "device.h"

struct received {
	struct list_head node;
	u32 length, invalidated;
	u8 bytes[];
};

struct window {
	struct list_head node;
	u32 rkey, length;
	u64 address;
	void *memory;
	int access;
};

static bool refuse(enum ib_event_type event)
{
	fake_raise(event);
	return false;
}

bool fake_peer_send(const void *message, u32 length, u32 invalidate)
{
	struct fake_request *request;
	struct fake_queue *queue;
	struct fake_qp *qp;
	struct ib_wc wc;

	if (!fake_is_connected() || fake_id_of(fake.id)->rail->cut)
		return false;
	qp = fake_qp_of(fake.id->qp);
	queue = &qp->receives;
	/* The module's own failure to post is on its way to ending the connection. */
	if (queue->completed == queue->posted && fake.struck[FAKE_POST])
		return false;
	fake_check(queue->completed < queue->posted, "no Receive is posted for a message");
	if (invalidate && !fake_mr_invalidate(invalidate))
		return refuse(IB_EVENT_QP_ACCESS_ERR);

	request = fake_queue_at(queue, queue->completed++);
	if (length > fake_request_length(request)) {
		wc = (struct ib_wc){ request->wr.wr_cqe, IB_WC_LOC_LEN_ERR };
		qp->failed = true;
	} else {
		wc = (struct ib_wc){ request->wr.wr_cqe, IB_WC_SUCCESS, length,
				     invalidate ? IB_WC_WITH_INVALIDATE : 0, { invalidate } };
		fake_qp_copy(request, (void *)message, length, DMA_FROM_DEVICE);
	}
	fake_cq_add(qp->attr.recv_cq, wc, queue, queue->completed);
	return !qp->failed;
}

static bool reach(u32 rkey, u64 address, void *data, u32 length, int access)
{
	return fake_is_connected() && !fake_id_of(fake.id)->rail->cut &&
	       (fake_mr_copy(rkey, address, data, length, access) || refuse(IB_EVENT_QP_ACCESS_ERR));
}

bool fake_peer_read(u32 rkey, u64 address, void *to, u32 length)
{
	return reach(rkey, address, to, length, IB_ACCESS_REMOTE_READ);
}

bool fake_peer_write(u32 rkey, u64 address, const void *from, u32 length)
{
	return reach(rkey, address, (void *)from, length, IB_ACCESS_REMOTE_WRITE);
}

u32 fake_peer_receive(void *message, u32 *invalidated)
{
	struct received *oldest;
	u32 length;

	if (!fake.id || list_empty(&fake_id_of(fake.id)->inbox))
		return 0;

	oldest = list_first_entry(&fake_id_of(fake.id)->inbox, struct received, node);
	fake_id_of(fake.id)->taken++;
	length = oldest->length;
	memcpy(message, oldest->bytes, length);
	*invalidated = oldest->invalidated;
	list_del(&oldest->node);
	free(oldest);
	return length;
}

u32 fake_peer_taken(void)
{
	return fake_id_of(fake.id)->taken;
}

void fake_peer_expose(u32 rkey, u64 address, void *memory, u32 length, int access)
{
	struct window *window;

	if (!fake.id)
		return;

	window = malloc(sizeof(*window));
	*window = (struct window){ {}, rkey, length, address, memory, access };
	list_add(&window->node, &fake_id_of(fake.id)->windows);
}

static enum ib_wc_status take_send(struct fake_id *id, const struct fake_request *request,
				   u32 length)
{
	u32 rkey = request->wr.opcode == IB_WR_SEND_WITH_INV ? request->wr.ex.invalidate_rkey : 0;
	struct received *message = malloc(struct_size(message, bytes, length));
	struct window *window;

	fake_check(length && length <= fake.peer.receive_size,
		   "a Send of %u bytes does not suit the peer's Receives", length);
	fake_check(request->wr.opcode == IB_WR_SEND || fake.peer.remote_invalidation,
		   "a Send invalidates although the peer did not agree to that");
	*message = (struct received){ {}, length, rkey };
	fake_qp_copy(request, message->bytes, length, DMA_TO_DEVICE);
	list_add_tail(&message->node, &id->inbox);
	list_for_each_entry(window, &id->windows, node)
		if (rkey && window->rkey == rkey)
			window->access = 0;
	return IB_WC_SUCCESS;
}

/* Some adapters refuse key 0 even where they check no other. */
static enum ib_wc_status take_probe(const struct fake_request *request)
{
	fake.probes++;
	return fake.refuses_probes || !request->key ? IB_WC_REM_ACCESS_ERR : IB_WC_SUCCESS;
}

enum ib_wc_status fake_peer_serve(struct fake_id *id, const struct fake_request *request)
{
	bool reads = request->wr.opcode == IB_WR_RDMA_READ;
	u32 length = fake_request_length(request);
	struct window *window;

	if (!reads && request->wr.opcode != IB_WR_RDMA_WRITE)
		return take_send(id, request, length);
	if (!length)
		return take_probe(request);
	list_for_each_entry(window, &id->windows, node) {
		bool any = window->rkey == FAKE_ANY_KEY;
		u64 offset = any ? 0 : request->remote - window->address;

		if ((!any && window->rkey != request->key) || offset > window->length ||
		    length > window->length - offset ||
		    !(window->access & (reads ? IB_ACCESS_REMOTE_READ : IB_ACCESS_REMOTE_WRITE)))
			continue;
		fake_qp_copy(request, window->memory + offset, length,
			     reads ? DMA_FROM_DEVICE : DMA_TO_DEVICE);
		return IB_WC_SUCCESS;
	}
	return IB_WC_REM_ACCESS_ERR;
}

void fake_peer_forget(struct fake_id *id)
{
	struct received *message, *next_message;
	struct window *window, *next_window;

	list_for_each_entry_safe(message, next_message, &id->inbox, node)
		free(message);
	list_for_each_entry_safe(window, next_window, &id->windows, node)
		free(window);
}
