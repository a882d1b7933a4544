// SPDX-License-Identifier: GPL-2.0
/* A connection's queues: posting work requests and reporting their completions. */
#include <errno.h>

#include "peer.h"

/*
 * Soft-RoCE hands user space the kernel's bit for a remote invalidation, which
 * here is the checksum flag. That has no other use on a connected queue pair.
 */
#define WITH_INVALIDATE (IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK)

static struct ibv_sge whole(struct buffer *buffer)
{
	return (struct ibv_sge){
		.addr = (uintptr_t)buffer->bytes.data,
		.length = buffer->bytes.length,
		.lkey = buffer->mr->lkey,
	};
}

static struct buffer *blank_buffer(struct connection *conn, size_t length, int access)
{
	return buffer_register(conn, (struct bytes){ allocate(length), length }, access);
}

static void post_receive(struct connection *conn, struct buffer *buffer)
{
	struct ibv_sge sge = whole(buffer);
	struct ibv_recv_wr wr = { .wr_id = (uintptr_t)buffer, .sg_list = &sge, .num_sge = 1 };
	struct ibv_recv_wr *bad;

	buffer->purpose = FOR_RECEIVE;
	errno = ibv_post_recv(conn->id->qp, &wr, &bad);
	if (errno)
		err(1, "ibv_post_recv");
}

static void add_receives(struct connection *conn, unsigned int count)
{
	while (count--)
		post_receive(conn, blank_buffer(conn, conn->receive_size, 0));
}

static void post(struct connection *conn, struct buffer *buffer, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;
	int error;

	wr->wr_id = (uintptr_t)buffer;
	error = ibv_post_send(conn->id->qp, wr, &bad);
	/* Not fatal: the other side can break the queue pair at any moment. */
	if (error)
		printf("ended %u ibv_post_send: %s\n", conn->number, strerror(error));
}

static void transfer(struct connection *conn, struct buffer *buffer, struct ibv_send_wr wr)
{
	struct ibv_sge sge = whole(buffer);

	wr.sg_list = &sge;
	wr.num_sge = sge.length ? 1 : 0;
	post(conn, buffer, &wr);
	puts("ok");
}

void work_open_queues(struct connection *conn)
{
	struct ibv_context *device = conn->id->verbs;
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.cap.max_send_wr = SEND_QUEUE_DEPTH,
		.cap.max_recv_wr = RECEIVE_QUEUE_DEPTH,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
	};

	conn->pd = ibv_alloc_pd(device);
	conn->channel = ibv_create_comp_channel(device);
	if (!conn->pd || !conn->channel)
		err(1, "opening the device");
	conn->cq = ibv_create_cq(device, 2 * (SEND_QUEUE_DEPTH + RECEIVE_QUEUE_DEPTH), NULL,
				 conn->channel, 0);
	if (!conn->cq || ibv_req_notify_cq(conn->cq, 0))
		err(1, "ibv_create_cq");
	attr.send_cq = conn->cq;
	attr.recv_cq = conn->cq;
	if (rdma_create_qp(conn->id, conn->pd, &attr))
		err(1, "rdma_create_qp");

	add_receives(conn, conn->receive_count);
	watch_completions(conn);
}

void work_close_queues(struct connection *conn)
{
	/* A bound window holds a reference to the queue pair, so buffers go first. */
	while (conn->buffers)
		buffer_release(conn, conn->buffers);
	rdma_destroy_qp(conn->id);
	if (ibv_destroy_cq(conn->cq) || ibv_destroy_comp_channel(conn->channel) ||
	    ibv_dealloc_pd(conn->pd))
		err(1, "closing the queues");
}

uint32_t work_bind_window(struct connection *conn, struct buffer *buffer)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_BIND_MW };

	buffer->window = ibv_alloc_mw(conn->pd, IBV_MW_TYPE_2);
	if (!buffer->window)
		err(1, "ibv_alloc_mw");
	wr.bind_mw.mw = buffer->window;
	wr.bind_mw.rkey = ibv_inc_rkey(buffer->window->rkey);
	wr.bind_mw.bind_info = (struct ibv_mw_bind_info){
		.mr = buffer->mr,
		.addr = (uintptr_t)buffer->bytes.data,
		.length = buffer->bytes.length,
		.mw_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
	};
	post(conn, buffer, &wr);
	return wr.bind_mw.rkey;
}

void command_stock(void)
{
	struct connection *conn = next_connection();

	add_receives(conn, next_number());
	puts("ok");
}

void command_send(void)
{
	struct connection *conn = next_connection();
	struct ibv_send_wr wr = { .invalidate_rkey = next_number() };
	struct buffer *buffer = buffer_register(conn, next_bytes(), 0);

	wr.opcode = wr.invalidate_rkey ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND;
	buffer->purpose = FOR_SEND;
	transfer(conn, buffer, wr);
}

static struct ibv_send_wr next_remote_memory(enum ibv_wr_opcode opcode)
{
	struct ibv_send_wr wr = { .opcode = opcode };

	wr.wr.rdma.rkey = next_number();
	wr.wr.rdma.remote_addr = next_number();
	return wr;
}

void command_write(void)
{
	struct connection *conn = next_connection();
	struct ibv_send_wr wr = next_remote_memory(IBV_WR_RDMA_WRITE);
	struct buffer *buffer = buffer_register(conn, next_bytes(), 0);

	buffer->purpose = FOR_WRITE;
	transfer(conn, buffer, wr);
}

void command_read(void)
{
	struct connection *conn = next_connection();
	struct ibv_send_wr wr = next_remote_memory(IBV_WR_RDMA_READ);
	/* On iWARP the sink of a Read is written remotely. */
	struct buffer *buffer = blank_buffer(conn, next_number(), IBV_ACCESS_REMOTE_WRITE);

	buffer->purpose = FOR_READ;
	transfer(conn, buffer, wr);
}

static void report_completion(struct connection *conn, const struct ibv_wc *wc)
{
	static const char * const names[] = {
		[FOR_REMOTE_USE] = "bind", [FOR_RECEIVE] = "receive", [FOR_SEND] = "send",
		[FOR_WRITE] = "write", [FOR_READ] = "read",
	};
	struct buffer *buffer = (struct buffer *)(uintptr_t)wc->wr_id;

	if (wc->status != IBV_WC_SUCCESS) {
		printf("ended %u %s: %s\n", conn->number, names[buffer->purpose],
		       ibv_wc_status_str(wc->status));
		return;
	}

	switch (buffer->purpose) {
	case FOR_RECEIVE:
		printf("received %u %u", conn->number,
		       wc->wc_flags & WITH_INVALIDATE ? wc->invalidated_rkey : 0);
		end_line_with(buffer->bytes.data, wc->byte_len);
		post_receive(conn, buffer);
		break;
	case FOR_READ:
		printf("fetched %u", conn->number);
		end_line_with(buffer->bytes.data, buffer->bytes.length);
		buffer_release(conn, buffer);
		break;
	case FOR_SEND:
	case FOR_WRITE:
		buffer_release(conn, buffer);
		break;
	case FOR_REMOTE_USE:
		break;
	}
}

void work_report_completions(struct connection *conn)
{
	struct ibv_wc wc;
	int found;

	while ((found = ibv_poll_cq(conn->cq, 1, &wc)) > 0)
		report_completion(conn, &wc);
	if (found < 0)
		errx(1, "ibv_poll_cq failed");
}

void work_handle_interrupt(struct connection *conn)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(conn->channel, &cq, &context))
		err(1, "ibv_get_cq_event");
	ibv_ack_cq_events(cq, 1);
	if (ibv_req_notify_cq(cq, 0))
		err(1, "ibv_req_notify_cq");
	work_report_completions(conn);
}
