// SPDX-License-Identifier: GPL-2.0
/*
 * Handles queue pairs and memory regions as an adapter's firmware does: slowly,
 * one at a time, and within limits that it does not advertise.
 */
#include <linux/delay.h>
#include <linux/module.h>

#include "wrfault.h"

static unsigned int setup_ms, mr_setup_ms, teardown_ms, send_queue_limit, ack_timeout;
static int queue_pairs, refused_queues;

module_param(setup_ms, uint, 0644);
MODULE_PARM_DESC(setup_ms, "how long it takes to create a connected queue pair, one at a time");
module_param(mr_setup_ms, uint, 0644);
MODULE_PARM_DESC(mr_setup_ms, "how long it takes to allocate a memory region, in the same line");
module_param(teardown_ms, uint, 0644);
MODULE_PARM_DESC(teardown_ms, "how long it takes to move a connected queue pair to the error state, in the same line");
module_param(queue_pairs, int, 0644);
MODULE_PARM_DESC(queue_pairs, "connected queue pairs created");
module_param(send_queue_limit, uint, 0644);
MODULE_PARM_DESC(send_queue_limit, "a deeper Send Queue fails with ENOMEM, as on mlx5; 0 for no limit");
module_param(refused_queues, int, 0644);
MODULE_PARM_DESC(refused_queues, "queue pairs refused for send_queue_limit");
module_param(ack_timeout, uint, 0644);
MODULE_PARM_DESC(ack_timeout, "the least exponent of a new queue pair's acknowledgement timeout");

static DEFINE_MUTEX(firmware);

/* The cost is read again in its turn, so that clearing it also releases those that wait. */
static void await_firmware(const unsigned int *cost_ms)
{
	unsigned long cost_us;

	if (!READ_ONCE(*cost_ms))
		return;
	mutex_lock(&firmware);
	cost_us = READ_ONCE(*cost_ms) * USEC_PER_MSEC;
	/* msleep() would round a short time up to two ticks. */
	if (cost_us)
		usleep_range(cost_us, cost_us + 50);
	mutex_unlock(&firmware);
}

int wrfault_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	unsigned int limit = READ_ONCE(send_queue_limit);
	int error;

	if (attr->qp_type != IB_QPT_RC)
		return wrfault_rxe.create_qp(qp, attr, udata);
	if (limit && attr->cap.max_send_wr > limit) {
		wrfault_count(&refused_queues);
		return -ENOMEM;
	}
	await_firmware(&setup_ms);
	error = wrfault_rxe.create_qp(qp, attr, udata);
	if (!error)
		wrfault_count(&queue_pairs);
	return error;
}

int wrfault_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	if (qp->qp_type == IB_QPT_RC && (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_ERR)
		await_firmware(&teardown_ms);
	if (mask & IB_QP_TIMEOUT)
		attr->timeout = max_t(unsigned int, attr->timeout, READ_ONCE(ack_timeout));
	return wrfault_rxe.modify_qp(qp, attr, mask, udata);
}

struct ib_mr *wrfault_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_num_sg)
{
	await_firmware(&mr_setup_ms);
	return wrfault_rxe.alloc_mr(pd, type, max_num_sg);
}

void wrfault_setup_hurry(void)
{
	WRITE_ONCE(setup_ms, 0);
	WRITE_ONCE(mr_setup_ms, 0);
	WRITE_ONCE(teardown_ms, 0);
}
