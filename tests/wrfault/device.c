// SPDX-License-Identifier: GPL-2.0
/*
 * Replaces some operations and the page sizes of every Soft-RoCE device, and
 * puts them back. Unlike a kprobe, an operation can sleep or skip the driver.
 */
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/srcu.h>

#include "wrfault.h"

struct adapter {
	struct list_head node;
	struct ib_device *device;
	u64 own_page_sizes;
};

/* The driver's own operations, which are the same for all its devices. */
struct wrfault_ops wrfault_rxe;

static LIST_HEAD(adapters);
static DEFINE_MUTEX(adapters_lock);
DEFINE_STATIC_SRCU(sleepers);

static unsigned long long page_size_cap;
static int wrong_page_sizes;

static void advertise_page_sizes(struct adapter *adapter)
{
	lockdep_assert_held(&adapters_lock);
	WRITE_ONCE(adapter->device->attrs.page_size_cap, page_size_cap ?: adapter->own_page_sizes);
}

static int set_page_size_cap(const char *text, const struct kernel_param *parameter)
{
	struct adapter *adapter;
	int error;

	mutex_lock(&adapters_lock);
	error = param_set_ullong(text, parameter);
	list_for_each_entry(adapter, &adapters, node)
		advertise_page_sizes(adapter);
	mutex_unlock(&adapters_lock);
	return error;
}

module_param_call(page_size_cap, set_page_size_cap, param_get_ullong, &page_size_cap, 0644);
MODULE_PARM_DESC(page_size_cap, "the mask of page sizes that devices advertise and accept; 0 for their own");
module_param(wrong_page_sizes, int, 0644);
MODULE_PARM_DESC(wrong_page_sizes, "mappings that failed for a page size outside page_size_cap");

static int map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int count, unsigned int *offset)
{
	u64 sizes = READ_ONCE(page_size_cap);

	if (sizes && !(is_power_of_2(mr->page_size) && (sizes & mr->page_size))) {
		wrfault_count(&wrong_page_sizes);
		return -EINVAL;
	}
	return wrfault_rxe.map_mr_sg(mr, sg, count, offset);
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	int index = srcu_read_lock(&sleepers);
	int error = wrfault_create_qp(qp, attr, udata);

	if (!error)
		wrfault_sendq_forget(qp);
	srcu_read_unlock(&sleepers, index);
	return error;
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	int index = srcu_read_lock(&sleepers);
	int error = wrfault_modify_qp(qp, attr, mask, udata);

	srcu_read_unlock(&sleepers, index);
	return error;
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_num_sg)
{
	int index = srcu_read_lock(&sleepers);
	struct ib_mr *mr = wrfault_alloc_mr(pd, type, max_num_sg);

	srcu_read_unlock(&sleepers, index);
	return mr;
}

static const struct wrfault_ops replacements = {
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.alloc_mr = alloc_mr,
	.map_mr_sg = map_mr_sg,
	.post_send = wrfault_post_send,
};

static void install(struct ib_device *device, const struct wrfault_ops *ops)
{
	WRITE_ONCE(device->ops.create_qp, ops->create_qp);
	WRITE_ONCE(device->ops.modify_qp, ops->modify_qp);
	WRITE_ONCE(device->ops.alloc_mr, ops->alloc_mr);
	WRITE_ONCE(device->ops.map_mr_sg, ops->map_mr_sg);
	WRITE_ONCE(device->ops.post_send, ops->post_send);
}

static struct ib_client client;

static int add_device(struct ib_device *device)
{
	struct adapter *adapter;

	if (device->ops.driver_id != RDMA_DRIVER_RXE)
		return -EOPNOTSUPP;
	adapter = kzalloc(sizeof(*adapter), GFP_KERNEL);
	if (!adapter)
		return -ENOMEM;
	adapter->device = device;
	adapter->own_page_sizes = device->attrs.page_size_cap;
	ib_set_client_data(device, &client, adapter);

	mutex_lock(&adapters_lock);
	if (list_empty(&adapters))
		wrfault_rxe = (struct wrfault_ops){
			.create_qp = device->ops.create_qp,
			.modify_qp = device->ops.modify_qp,
			.alloc_mr = device->ops.alloc_mr,
			.map_mr_sg = device->ops.map_mr_sg,
			.post_send = device->ops.post_send,
		};
	list_add(&adapter->node, &adapters);
	advertise_page_sizes(adapter);
	mutex_unlock(&adapters_lock);
	smp_wmb();	/* whoever finds a replacement also finds the driver's operation */
	install(device, &replacements);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	struct adapter *adapter = data;

	install(device, &wrfault_rxe);
	mutex_lock(&adapters_lock);
	list_del(&adapter->node);
	mutex_unlock(&adapters_lock);
	WRITE_ONCE(device->attrs.page_size_cap, adapter->own_page_sizes);
	kfree(adapter);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int wrfault_device_start(void)
{
	return ib_register_client(&client);
}

/*
 * Callers hold no reference to this module. Tasks RCU waits for those that are
 * on their way in, or later on their way out, and SRCU for those that sleep.
 */
void wrfault_device_stop(void)
{
	ib_unregister_client(&client);
	synchronize_rcu_tasks();
	synchronize_srcu(&sleepers);
	synchronize_rcu_tasks();
}
