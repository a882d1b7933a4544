// SPDX-License-Identifier: GPL-2.0
/*
 * The ids that each port is destroying, and those that wait their turn.
 */
#include <rdma/ib_cm.h>
#include <rpcrdma/compat.h>
#include <rpcrdma/disposal.h>

/* More than one, so that an id which a driver has lost does not stop its port. */
#define DISPOSALS_PER_PORT	16
/* A port that is only slow can take seconds to get through its queue. */
#define PORT_PAUSED_S		60
#define MAX_BUSY_PORTS		32
/* Peers decide how many requests come, and each leaves an id. Thousands can disconnect at once. */
#define MAX_WAITING_TO_REJECT	4096
#define MAX_WAITING_TO_ACCEPT	32768

/* Free while none is active. */
struct rpcrdma_port {
	const struct ib_device *device;
	u32 number;
	u32 active;
	struct list_head waiting;
	u32 waiting_count;
	unsigned long moved_at;
	bool is_reported;
};

static DEFINE_SPINLOCK(rpcrdma_ports_lock);
static struct rpcrdma_port rpcrdma_ports[MAX_BUSY_PORTS];
static struct workqueue_struct *rpcrdma_port_queue;
/* For ids that have sent nothing, and for iWARP's, which wait for their peer and not the port. */
static struct workqueue_struct *rpcrdma_portless_queue;

int rpcrdma_disposal_create_workqueues(void)
{
	/* An unbound one would divide its limit among the NUMA nodes. */
	rpcrdma_port_queue = alloc_workqueue(KBUILD_MODNAME "_port_ids", COMPAT_WQ_PERCPU,
					     MAX_BUSY_PORTS * DISPOSALS_PER_PORT);
	if (!rpcrdma_port_queue)
		return -ENOMEM;
	rpcrdma_portless_queue = alloc_workqueue(KBUILD_MODNAME "_ids", WQ_UNBOUND, 0);
	if (rpcrdma_portless_queue)
		return 0;
	destroy_workqueue(rpcrdma_port_queue);
	return -ENOMEM;
}

void rpcrdma_disposal_destroy_workqueues(void)
{
	destroy_workqueue(rpcrdma_portless_queue);
	destroy_workqueue(rpcrdma_port_queue);
}

/* Returns a free one if that of @id is not busy, or NULL if there is none. */
static struct rpcrdma_port *rpcrdma_port_find(const struct rdma_cm_id *id)
{
	struct rpcrdma_port *port, *spare = NULL;

	lockdep_assert_held(&rpcrdma_ports_lock);
	for (port = rpcrdma_ports; port < rpcrdma_ports + MAX_BUSY_PORTS; port++) {
		if (!port->active)
			spare = port;
		else if (port->device == id->device && port->number == id->port_num)
			return port;
	}
	return spare;
}

static void rpcrdma_port_advance(struct rpcrdma_port *port)
{
	struct rpcrdma_disposal *next = list_first_entry_or_null(&port->waiting,
								 struct rpcrdma_disposal, node);

	lockdep_assert_held(&rpcrdma_ports_lock);
	port->moved_at = jiffies;
	port->is_reported = false;
	if (!next)
		return;
	list_del(&next->node);
	port->waiting_count--;
	port->active++;
	queue_work(rpcrdma_port_queue, &next->work);
}

static void rpcrdma_disposal_work(struct work_struct *work)
{
	struct rpcrdma_disposal *disposal = container_of(work, struct rpcrdma_disposal, work);

	if (disposal->id)
		rdma_destroy_id(disposal->id);
	if (disposal->port) {
		spin_lock(&rpcrdma_ports_lock);
		disposal->port->active--;
		rpcrdma_port_advance(disposal->port);
		spin_unlock(&rpcrdma_ports_lock);
	}
	disposal->done(disposal);
}

static bool rpcrdma_port_add(struct rpcrdma_disposal *disposal)
{
	struct rpcrdma_port *port;

	spin_lock(&rpcrdma_ports_lock);
	port = rpcrdma_port_find(disposal->id);
	if (port) {
		if (!port->active) {
			port->device = disposal->id->device;
			port->number = disposal->id->port_num;
			INIT_LIST_HEAD(&port->waiting);
		}
		disposal->port = port;
		list_add_tail(&disposal->node, &port->waiting);
		port->waiting_count++;
		if (port->active < DISPOSALS_PER_PORT)
			rpcrdma_port_advance(port);
	}
	spin_unlock(&rpcrdma_ports_lock);
	return port;
}

/*
 * Destroys @id, if any, and then calls @done. Does not sleep. Without @has_address
 * the id has sent nothing, and the RDMA core may still be choosing its device.
 */
void rpcrdma_dispose(struct rpcrdma_disposal *disposal, struct rdma_cm_id *id, bool has_address,
		     void (*done)(struct rpcrdma_disposal *disposal))
{
	*disposal = (struct rpcrdma_disposal){ .id = id, .done = done };
	INIT_WORK(&disposal->work, rpcrdma_disposal_work);
	if (!has_address || rdma_protocol_iwarp(id->device, id->port_num) ||
	    !rpcrdma_port_add(disposal))
		queue_work(rpcrdma_portless_queue, &disposal->work);
}

static int rpcrdma_rejected_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	return 0;
}

static void rpcrdma_rejected_free(struct rpcrdma_disposal *disposal)
{
	kfree(disposal);
}

/* A port beyond MAX_BUSY_PORTS is not counted, and so gets no rejects to pile up. */
static u32 rpcrdma_port_count_waiting(const struct rdma_cm_id *id)
{
	struct rpcrdma_port *port;
	u32 count;

	spin_lock(&rpcrdma_ports_lock);
	port = rpcrdma_port_find(id);
	count = port ? port->waiting_count : MAX_WAITING_TO_REJECT;
	spin_unlock(&rpcrdma_ports_lock);
	return count;
}

/*
 * From a listener's handler, which is to return the result. After an error from that, the
 * RDMA core would itself wait for the port, on a workqueue that serves every device.
 * For iWARP it waits for nothing.
 */
int rpcrdma_reject_request(struct rdma_cm_id *id, const void *data, u8 length)
{
	struct rpcrdma_disposal *disposal;

	if (rdma_protocol_iwarp(id->device, id->port_num)) {
		rdma_reject(id, data, length, IB_CM_REJ_CONSUMER_DEFINED);
		return -ECONNREFUSED;
	}
	if (rpcrdma_port_count_waiting(id) >= MAX_WAITING_TO_REJECT)
		return RPCRDMA_IGNORE_REQUEST;
	disposal = kzalloc(sizeof(*disposal), GFP_KERNEL);
	if (!disposal)
		return RPCRDMA_IGNORE_REQUEST;
	id->event_handler = rpcrdma_rejected_on_cm_event;
	rdma_reject(id, data, length, IB_CM_REJ_CONSUMER_DEFINED);
	rpcrdma_dispose(disposal, id, true, rpcrdma_rejected_free);
	return 0;
}

/* For an id whose address is resolved. */
bool rpcrdma_port_is_paused(const struct rdma_cm_id *id)
{
	struct rpcrdma_port *port;
	bool is_paused, is_news;

	spin_lock(&rpcrdma_ports_lock);
	port = rpcrdma_port_find(id);
	is_paused = port && port->active == DISPOSALS_PER_PORT &&
		    time_after_eq(jiffies, port->moved_at + PORT_PAUSED_S * HZ);
	is_news = is_paused && !port->is_reported;
	if (is_news)
		port->is_reported = true;
	spin_unlock(&rpcrdma_ports_lock);
	if (is_news)
		pr_warn("%s port %u has stopped sending, as if the fabric had paused it; it gets no connection until it goes on\n",
			id->device->name, id->port_num);
	return is_paused;
}

bool rpcrdma_port_ignores_requests(const struct rdma_cm_id *id)
{
	return rpcrdma_port_is_paused(id) || rpcrdma_port_count_waiting(id) >= MAX_WAITING_TO_ACCEPT;
}
