// SPDX-License-Identifier: GPL-2.0
/*
 * Has Soft-RoCE reset a queue pair before it destroys that, as an adapter's driver does.
 *
 * Otherwise EL 9's drops its own reference and sleeps until its tasks have dropped theirs.
 * If the retransmission timer fires before it wakes, that takes a reference from zero.
 * A reset waits for the tasks first.
 *
 * 6.12's also wakes a task only after it has given up the packet that held the queue pair.
 * If the host stops that CPU in between, the other can free the queue pair. After a reset
 * no new packet gets so far, and a grace period waits for the old ones.
 *
 * This module cannot be unloaded.
 */
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static int (*rxe_destroy_qp)(struct ib_qp *qp, struct ib_udata *udata);

static int reset_and_destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };

	if (qp->qp_type == IB_QPT_RC) {
		qp->device->ops.modify_qp(qp, &attr, IB_QP_STATE, NULL);
		synchronize_rcu_expedited();
		/* A packet that was queued during the first has woken no task, and holds on. */
		qp->device->ops.modify_qp(qp, &attr, IB_QP_STATE, NULL);
	}
	return rxe_destroy_qp(qp, udata);
}

static int add_device(struct ib_device *device)
{
	if (device->ops.driver_id != RDMA_DRIVER_RXE)
		return -EOPNOTSUPP;
	rxe_destroy_qp = device->ops.destroy_qp;
	smp_wmb();	/* whoever finds the replacement also finds the driver's operation */
	WRITE_ONCE(device->ops.destroy_qp, reset_and_destroy_qp);
	return 0;
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
};

static int __init rxereset_init(void)
{
	return ib_register_client(&client);
}

module_init(rxereset_init);
MODULE_DESCRIPTION("Resets Soft-RoCE's queue pairs before they are destroyed");
MODULE_LICENSE("GPL");
