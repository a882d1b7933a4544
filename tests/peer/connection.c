// SPDX-License-Identifier: GPL-2.0
/* Making, accepting and ending connections, and the connection manager's events. */
#include "peer.h"

#define RESOLVE_TIMEOUT_MS 5000
/* RNR retries stay at zero, so a Send without a credit is fatal. */
#define RETRY_COUNT 6
#define RETRY_FOR_EVER 7

static struct rdma_event_channel *events;
static struct connection *connections;

/* Loading the providers is slow, and a peer that only forwards does not need them. */
static void open_event_channel(void)
{
	events = rdma_create_event_channel();
	if (!events)
		err(1, "rdma_create_event_channel");
	watch_connection_manager(events->fd);
}

static struct rdma_cm_id *create_id(void)
{
	struct rdma_cm_id *id;

	if (!events)
		open_event_channel();
	if (rdma_create_id(events, &id, NULL, RDMA_PS_TCP))
		err(1, "rdma_create_id");
	return id;
}

static struct connection *connection_create(struct rdma_cm_id *id)
{
	static unsigned int last_number;
	struct connection *conn = allocate(sizeof(*conn));

	conn->number = ++last_number;
	conn->id = id;
	id->context = conn;
	conn->next = connections;
	connections = conn;
	return conn;
}

struct connection *next_connection(void)
{
	unsigned int number = next_number();

	for (struct connection *conn = connections; conn; conn = conn->next) {
		if (conn->number == number)
			return conn;
	}
	errx(1, "no connection %u", number);
}

static void next_terms(struct connection *conn)
{
	struct bytes private_data;

	conn->receive_size = next_number();
	conn->receive_count = next_number();
	private_data = next_bytes();
	if (private_data.length > sizeof(conn->private_data))
		errx(1, "private data too long");
	memcpy(conn->private_data, private_data.data, private_data.length);
	conn->offer.private_data = private_data.length ? conn->private_data : NULL;
	conn->offer.private_data_len = private_data.length;
	conn->offer.retry_count = RETRY_COUNT;
	free(private_data.data);
}

void command_listen(void)
{
	struct sockaddr_storage address = next_address();
	struct rdma_cm_id *id = create_id();

	if (rdma_bind_addr(id, (struct sockaddr *)&address) || rdma_listen(id, 16))
		err(1, "listen");
	printf("ok %u\n", ntohs(rdma_get_src_port(id)));
}

void command_connect(void)
{
	struct sockaddr_storage address = next_address();
	struct connection *conn = connection_create(create_id());

	next_terms(conn);
	conn->offer.responder_resources = next_number();
	if (next_number()) {
		conn->offer.retry_count = RETRY_FOR_EVER;
		conn->offer.rnr_retry_count = RETRY_FOR_EVER;
	}
	if (rdma_resolve_addr(conn->id, NULL, (struct sockaddr *)&address, RESOLVE_TIMEOUT_MS))
		err(1, "rdma_resolve_addr");
	printf("ok %u\n", conn->number);
}

void command_accept(void)
{
	struct connection *conn = next_connection();

	next_terms(conn);
	work_open_queues(conn);
	/* The other side may have given up by now, which is no mistake of the driver's. */
	if (rdma_accept(conn->id, &conn->offer))
		printf("ended %u rdma_accept: %m\n", conn->number);
	puts("ok");
}

void command_close(void)
{
	struct connection *conn = next_connection(), **link = &connections;

	while (*link != conn)
		link = &(*link)->next;
	*link = conn->next;

	if (conn->id->qp) {
		rdma_disconnect(conn->id);
		work_close_queues(conn);
	}
	rdma_destroy_id(conn->id);
	free(conn);
	puts("ok");
}

static void report_request(struct rdma_cm_event *event)
{
	struct connection *conn = connection_create(event->id);
	struct rdma_conn_param *request = &event->param.conn;

	conn->offer.initiator_depth = request->initiator_depth;
	conn->offer.responder_resources = request->responder_resources;
	printf("request %u", conn->number);
	end_line_with(request->private_data, request->private_data_len);
}

static void report_end(struct connection *conn, struct rdma_cm_event *event)
{
	/* What arrived before the end is reported before it. */
	if (conn->cq)
		work_report_completions(conn);
	printf("ended %u %s status %d\n", conn->number, rdma_event_str(event->event),
	       event->status);
}

void cm_report_event(void)
{
	struct rdma_cm_event *event;
	struct connection *conn;

	if (rdma_get_cm_event(events, &event))
		err(1, "rdma_get_cm_event");
	conn = event->id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		if (rdma_resolve_route(conn->id, RESOLVE_TIMEOUT_MS))
			err(1, "rdma_resolve_route");
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		work_open_queues(conn);
		if (rdma_connect(conn->id, &conn->offer))
			err(1, "rdma_connect");
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		report_request(event);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		printf("established %u %u", conn->number, ntohs(rdma_get_src_port(conn->id)));
		end_line_with(event->param.conn.private_data, event->param.conn.private_data_len);
		break;
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		break;
	default:
		if (!conn)
			errx(1, "listener: %s", rdma_event_str(event->event));
		report_end(conn, event);
	}
	rdma_ack_cm_event(event);
}
