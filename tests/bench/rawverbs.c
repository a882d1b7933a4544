// SPDX-License-Identifier: GPL-2.0
/*
 * The least that verbs need for the traffic of a READ or WRITE: a Send each way,
 * and for large data one RDMA Write or Read. Memory is registered once, and there
 * is no RPC, NFS or file.
 *
 *   rawverbs server ADDRESS read|write SIZE DEPTH
 *   rawverbs client ADDRESS read|write SIZE DEPTH SECONDS
 *
 * The client prints how many operations it completed, and in how many seconds.
 * The server runs until it is killed, and so would not answer a disconnect.
 */
#include <err.h>
#include <rdma/rdma_verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PORT		"18515"
#define HEADER_SIZE	200
#define LARGEST_INLINE	16384

struct request {
	uint64_t address;
	uint32_t key;
};

static struct rdma_cm_id *id;
static struct ibv_mr *outgoing, *incoming, *data;
static bool is_write;
static size_t size;
static int depth;

static void check(bool failed, const char *what)
{
	if (failed)
		err(1, "%s", what);
}

static struct ibv_mr *new_region(size_t length)
{
	struct ibv_mr *region = ibv_reg_mr(id->pd, calloc(1, length), length,
					   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
					   IBV_ACCESS_REMOTE_WRITE);

	check(!region, "ibv_reg_mr");
	return region;
}

static void post_receive(void)
{
	check(rdma_post_recv(id, NULL, incoming->addr, incoming->length, incoming), "Receive");
}

static void prepare(void)
{
	outgoing = new_region(HEADER_SIZE + LARGEST_INLINE);
	incoming = new_region(HEADER_SIZE + LARGEST_INLINE);
	data = new_region(size + 1);
	*(struct request *)outgoing->addr = (struct request){ (uintptr_t)data->addr, data->rkey };
	for (int i = 0; i < depth; i++)
		post_receive();
}

static bool await_message(void)
{
	struct ibv_wc completion;

	if (rdma_get_recv_comp(id, &completion) < 1 || completion.status)
		return false;
	post_receive();
	return true;
}

/* One Send in sixteen is signalled, and nobody waits for those. */
static void post_message(bool with_data)
{
	size_t length = HEADER_SIZE + (with_data && size <= LARGEST_INLINE ? size : 0);
	static unsigned int sent;
	bool signalled = ++sent % 16 == 0;
	struct ibv_wc completion;

	check(rdma_post_send(id, NULL, outgoing->addr, length, outgoing,
			     signalled ? IBV_SEND_SIGNALED : 0), "Send");
	while (signalled && ibv_poll_cq(id->send_cq, 1, &completion) > 0)
		;
}

/* The reply must not pass the data. A Send follows a Write by itself, but not a Read. */
static void serve(void)
{
	const struct request *request = incoming->addr;
	struct ibv_wc completion;

	while (await_message()) {
		if (size > LARGEST_INLINE && is_write) {
			check(rdma_post_read(id, data, data->addr, size, data, IBV_SEND_SIGNALED,
					     request->address, request->key), "RDMA Read");
			while (rdma_get_send_comp(id, &completion) > 0 && !completion.wr_id)
				;
		} else if (size > LARGEST_INLINE) {
			check(rdma_post_write(id, NULL, data->addr, size, data, 0, request->address,
					      request->key), "RDMA Write");
		}
		post_message(!is_write);
	}
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void ask(double seconds)
{
	long asked = 0, answered = 0;
	double began = now();

	for (;; answered++) {
		for (; asked - answered < depth && now() < began + seconds; asked++)
			post_message(is_write);
		if (answered == asked)
			break;
		if (!await_message())
			errx(1, "the connection failed");
	}
	printf("%ld %f\n", answered, now() - began);
}

int main(int argc, char **argv)
{
	bool is_server = argc == 6 && !strcmp(argv[1], "server");
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP }, *address;
	struct ibv_qp_init_attr queues = { .cap = { 256, 256, 1, 1, 0 } };
	struct rdma_cm_id *listener;

	if (!is_server && argc != 7)
		errx(2, "see the head of rawverbs.c for its arguments");
	is_write = !strcmp(argv[3], "write");
	size = atol(argv[4]);
	depth = atoi(argv[5]);
	hints.ai_flags = is_server ? RAI_PASSIVE : 0;
	check(rdma_getaddrinfo(argv[2], PORT, &hints, &address), argv[2]);
	check(rdma_create_ep(is_server ? &listener : &id, address, NULL, &queues), "rdma_create_ep");
	if (is_server) {
		check(rdma_listen(listener, 1) || rdma_get_request(listener, &id), "listen");
		prepare();
		check(rdma_accept(id, NULL), "rdma_accept");
		serve();
	} else {
		prepare();
		check(rdma_connect(id, NULL), "rdma_connect");
		ask(atof(argv[6]));
	}
	return 0;
}
