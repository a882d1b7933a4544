// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <rpcrdma/cm_event.h>
#include <stdlib.h>

#include "base/deadline.h"
#include "session.h"

/* Seven would mean for ever. */
#define RETRY_COUNT			6
#define IWARP_FULL_SIZE			4096U

/* The kernel can miss a neighbour's answer that comes at once, and looks again only after this. */
#define LOOKUP_MS 500

/* Memory that user space has registered cannot be invalidated by the peer. */
static const struct rpcrdma_handshake offer = {
	RPCRDMA_DEFAULT_INLINE, RPCRDMA_DEFAULT_INLINE, false
};

bool session_fail(struct session *session, enum rpcrdma_reason reason, int error)
{
	session->cause = (struct rpcrdma_cause){ .reason = reason, .error = error };
	return false;
}

static bool library_failed(struct session *session, const char *call, enum rpcrdma_reason reason)
{
	session->failed_call = call;
	return session_fail(session, errno == ENODEV ? RPCRDMA_CAUSE_NO_DEVICE : reason, -errno);
}

/* An event that ends nothing still fails the wait for another. */
static enum rpcrdma_reason reason_of(const struct rdma_cm_event *event)
{
	return rpcrdma_cm_event_cause(event->event, event->status).reason ?:
	       RPCRDMA_CAUSE_CONNECT_ERROR;
}

static void take_terms(struct session *session, const struct rdma_conn_param *terms)
{
	struct rpcrdma_handshake theirs = rpcrdma_handshake_decode(terms->private_data,
								   terms->private_data_len);

	session->agreed = rpcrdma_handshake_agree(offer, theirs);
	session->offers_invalidation = theirs.remote_invalidation;
}

bool session_await(struct session *session, enum rdma_cm_event_type wanted, int64_t deadline)
{
	struct pollfd channel = { .fd = session->events->fd, .events = POLLIN };
	struct rdma_cm_event *event;
	bool arrived;

	if (poll(&channel, 1, deadline_left_ms(deadline)) <= 0)
		return session_fail(session, RPCRDMA_CAUSE_NO_ANSWER, 0);
	if (rdma_get_cm_event(session->events, &event))
		return library_failed(session, "rdma_get_cm_event", RPCRDMA_CAUSE_CONNECT_ERROR);
	arrived = event->event == wanted;
	session->was_rejected = event->event == RDMA_CM_EVENT_REJECTED;
	if (!arrived)
		session_fail(session, reason_of(event), event->status);
	else if (wanted == RDMA_CM_EVENT_ESTABLISHED)
		take_terms(session, &event->param.conn);
	rdma_ack_cm_event(event);
	return arrived;
}

static bool find_address(struct session *session, int64_t deadline)
{
	do {
		session->cause = (struct rpcrdma_cause){};
		if (rdma_resolve_addr(session->id, session->from.any.sa_family ? &session->from.any : NULL,
				      &session->server.any, LOOKUP_MS))
			return library_failed(session, "rdma_resolve_addr", RPCRDMA_CAUSE_NO_ROUTE);
		if (session_await(session, RDMA_CM_EVENT_ADDR_RESOLVED, deadline))
			return true;
	} while (session->cause.error == -ETIMEDOUT);
	return false;
}

static bool find_route(struct session *session, int64_t deadline)
{
	int wait_ms = deadline_left_ms(deadline) + 1;
	struct rdma_cm_id *id;

	session->events = rdma_create_event_channel();
	if (!session->events)
		return library_failed(session, "rdma_create_event_channel",
				      RPCRDMA_CAUSE_SETUP_FAILED);
	if (rdma_create_id(session->events, &session->id, NULL, RDMA_PS_TCP))
		return library_failed(session, "rdma_create_id", RPCRDMA_CAUSE_SETUP_FAILED);
	id = session->id;
	if (!find_address(session, deadline))
		return false;

	text_copy(session->device, text_escape(ibv_get_device_name(id->verbs->device)).text);
	session->port = id->port_num;
	session->iwarp = id->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
	if (rdma_resolve_route(id, wait_ms))
		return library_failed(session, "rdma_resolve_route", RPCRDMA_CAUSE_NO_ROUTE);
	if (!session_await(session, RDMA_CM_EVENT_ROUTE_RESOLVED, deadline))
		return false;
	if (id->route.num_paths && id->route.path_rec->mtu <= IBV_MTU_4096)
		session->mtu = 128 << id->route.path_rec->mtu;
	return true;
}

bool session_post_receive(struct session *session, unsigned int index)
{
	struct ibv_sge buffer = { (uintptr_t)session->buffers->replies[index],
				  sizeof(session->buffers->replies[index]), session->mr->lkey };
	struct ibv_recv_wr request = { .wr_id = index, .sg_list = &buffer, .num_sge = 1 }, *bad;
	int error = ibv_post_recv(session->id->qp, &request, &bad);

	return !error || session_fail(session, RPCRDMA_CAUSE_POST_FAILED, -error);
}

static bool create_queues(struct session *session)
{
	struct ibv_qp_init_attr wishes = {
		.cap = { .max_send_wr = 2, .max_recv_wr = SESSION_RECEIVES,
			 .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
	};
	struct rdma_cm_id *id = session->id;

	session->completions = ibv_create_comp_channel(id->verbs);
	if (session->completions)
		session->cq = ibv_create_cq(id->verbs, 2 + SESSION_RECEIVES, NULL,
					    session->completions, 0);
	if (!session->cq)
		return library_failed(session, "ibv_create_cq", RPCRDMA_CAUSE_SETUP_FAILED);
	wishes.send_cq = session->cq;
	wishes.recv_cq = session->cq;
	if (rdma_create_qp(id, NULL, &wishes))
		return library_failed(session, "rdma_create_qp", RPCRDMA_CAUSE_SETUP_FAILED);

	session->buffers = checked(calloc(1, sizeof(*session->buffers)));
	session->mr = ibv_reg_mr(id->qp->pd, session->buffers, sizeof(*session->buffers),
				 IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ);
	if (!session->mr)
		return library_failed(session, "ibv_reg_mr", RPCRDMA_CAUSE_SETUP_FAILED);
	for (unsigned int i = 0; i < SESSION_RECEIVES; i++)
		if (!session_post_receive(session, i))
			return false;
	return true;
}

/* Soft-iWARP makes its TCP connection within rdma_connect(), and so reports by errno. */
static bool request_connection(struct session *session, struct rdma_conn_param *terms,
			       int64_t deadline)
{
	int error;

	deadline_start_interrupts(deadline);
	error = rdma_connect(session->id, terms) ? errno : 0;
	deadline_stop_interrupts();
	switch (error) {
	case 0:
		return true;
	case ECONNREFUSED:
		return session_fail(session, RPCRDMA_CAUSE_NO_LISTENER, 0);
	case EINTR:
	case ETIMEDOUT:
		return session_fail(session, RPCRDMA_CAUSE_NO_ANSWER, 0);
	case EHOSTUNREACH:
	case ENETUNREACH:
		return session_fail(session, RPCRDMA_CAUSE_NO_ROUTE, -error);
	default:
		return session_fail(session, RPCRDMA_CAUSE_CONNECT_ERROR, -error);
	}
}

bool session_open(struct session *session, const union address *server, const union address *from,
		  int64_t deadline)
{
	u8 handshake[RPCRDMA_HANDSHAKE_SIZE + RPCRDMA_HANDSHAKE_MAGIC_SIZE];
	struct rdma_conn_param terms = {
		.private_data = handshake,
		.private_data_len = sizeof(handshake),
		/* A server refuses a client that allows no RDMA Read. */
		.responder_resources = 1,
		.retry_count = RETRY_COUNT,
	};

	*session = (struct session){ .server = *server, .from = *from, .xid = clock_us() };
	if (!find_route(session, deadline) || !create_queues(session))
		return false;
	rpcrdma_handshake_encode(&offer, handshake);
	memcpy(handshake + RPCRDMA_HANDSHAKE_SIZE, RPCRDMA_TOOL_MAGIC, RPCRDMA_HANDSHAKE_MAGIC_SIZE);
	return request_connection(session, &terms, deadline) &&
	       session_await(session, RDMA_CM_EVENT_ESTABLISHED, deadline);
}

/* If all fail, the first failure that got as far as a device says the most. */
bool session_open_target(struct session *session, const struct target *target, int64_t deadline)
{
	struct session telling = {};

	for (unsigned int i = 0; i < target->count; i++) {
		int share_ms = deadline_left_ms(deadline) / (target->count - i);

		if (session_open(session, &target->addresses[i], &target->from, deadline_in(share_ms)))
			return true;
		session_close(session);
		if (!i || (!*telling.device && *session->device))
			telling = *session;
	}
	*session = telling;
	return false;
}

void session_close(struct session *session)
{
	if (session->id && session->id->qp) {
		rdma_disconnect(session->id);
		rdma_destroy_qp(session->id);
	}
	if (session->mr)
		ibv_dereg_mr(session->mr);
	if (session->cq)
		ibv_destroy_cq(session->cq);
	if (session->completions)
		ibv_destroy_comp_channel(session->completions);
	if (session->id)
		rdma_destroy_id(session->id);
	if (session->events)
		rdma_destroy_event_channel(session->events);
	free(session->buffers);
	session->buffers = NULL;
	session->mr = NULL;
	session->cq = NULL;
	session->completions = NULL;
	session->id = NULL;
	session->events = NULL;
}

unsigned int session_full_size(const struct session *session)
{
	return session->mtu ?: IWARP_FULL_SIZE;
}

struct phrase session_failure(const struct session *session)
{
	struct rpcrdma_meaning meaning = rpcrdma_cause_meaning(&session->cause);
	struct phrase words = text_format("%s (%s", meaning.name, meaning.words);
	int error = session->cause.error;

	if (session->failed_call)
		text_append(&words, "; %s: %s", session->failed_call, strerror(-error));
	else if (error < 0)
		text_append(&words, "; %s", strerror(-error));
	else if (error && session->cause.reason == RPCRDMA_CAUSE_REJECTED)
		text_append(&words, "; reject reason %d", error);
	text_append(&words, ")");
	return words;
}
