/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Destroying a CM id waits, with no deadline, until its port has sent what the CM has
 * posted for it, and a fabric can pause a port for good. So ids are destroyed here, a
 * few of each port at a time, on workqueues that nothing else uses. A port on which that
 * has stopped counts as paused, and is given nothing more to send.
 */
#ifndef RPCRDMA_DISPOSAL_H
#define RPCRDMA_DISPOSAL_H

#include <linux/workqueue.h>
#include <rdma/rdma_cm.h>

struct rpcrdma_disposal {
	struct rdma_cm_id *id;
	void (*done)(struct rpcrdma_disposal *disposal);
	struct rpcrdma_port *port;
	struct list_head node;
	struct work_struct work;
};

int rpcrdma_disposal_create_workqueues(void);
void rpcrdma_disposal_destroy_workqueues(void);

void rpcrdma_dispose(struct rpcrdma_disposal *disposal, struct rdma_cm_id *id, bool has_address,
		     void (*done)(struct rpcrdma_disposal *disposal));
int rpcrdma_reject_request(struct rdma_cm_id *id, const void *data, u8 length);
bool rpcrdma_port_is_paused(const struct rdma_cm_id *id);
bool rpcrdma_port_ignores_requests(const struct rdma_cm_id *id);

/* From a listener's handler, this makes the core drop a request. Only iWARP still rejects it. */
#define RPCRDMA_IGNORE_REQUEST (-ENOMEM)

#endif
