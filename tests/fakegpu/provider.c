// SPDX-License-Identifier: GPL-2.0
/*
 * Plays nvidia-fs: finds the transport's two exports by name, and gives it a table.
 * It shares no header with the transport, as the real one does not.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/scatterlist.h>

#include "fakegpu.h"

#define FAILED		-1
#define NOT_THE_GPUS	-2

struct table {
	u64 features;
	void *request_to_list;
	int (*map)(struct device *device, struct scatterlist *list, int entries,
		   enum dma_data_direction direction, unsigned long attributes);
	int (*unmap)(struct device *device, struct scatterlist *list, int entries,
		     enum dma_data_direction direction);
	bool (*is_gpu_page)(struct page *page);
	void *gpu_index, *device_priority, *rdma_information;
};

static bool registered, refuses, forgets;
static atomic_t mappings;

module_param(refuses, bool, 0644);
MODULE_PARM_DESC(refuses, "fail every mapping at its last entry, and keep the others");
module_param(forgets, bool, 0644);
MODULE_PARM_DESC(forgets, "know no page, as after the end of their process");
module_param_named(mappings, mappings.counter, int, 0444);
MODULE_PARM_DESC(mappings, "entries that are mapped");

static bool is_gpu_page(struct page *page)
{
	WARN_ON_ONCE(!READ_ONCE(registered));
	return !READ_ONCE(forgets) && fakegpu_behind(page);
}

static int map(struct device *device, struct scatterlist *list, int entries,
	       enum dma_data_direction direction, unsigned long attributes)
{
	struct scatterlist *sg;
	int i;

	might_sleep();
	if (WARN_ON_ONCE(!dev_is_pci(device)))
		return FAILED;
	for_each_sg(list, sg, entries, i) {
		if (!is_gpu_page(sg_page(sg)))
			return i ? FAILED : NOT_THE_GPUS;
		if (READ_ONCE(refuses) && i == entries - 1)
			return FAILED;
		WARN_ON_ONCE(sg->offset + sg->length > PAGE_SIZE);
		sg_dma_address(sg) = (uintptr_t)page_address(fakegpu_behind(sg_page(sg))) + sg->offset;
		sg_dma_len(sg) = sg->length;
		atomic_inc(&mappings);
	}
	return entries;
}

static int unmap(struct device *device, struct scatterlist *list, int entries,
		 enum dma_data_direction direction)
{
	might_sleep();
	WARN_ON_ONCE(!is_gpu_page(sg_page(list)) || atomic_sub_return(entries, &mappings) < 0);
	return entries;
}

static struct table table = {
	.features = GENMASK(3, 0), .map = map, .unmap = unmap, .is_gpu_page = is_gpu_page,
};

static int enter(void)
{
	int (*function)(struct table *table) = __symbol_get("rpcrdma_register_nvfs_dma_ops");

	WRITE_ONCE(registered, !!function);
	return function ? function(&table) : -ENOENT;
}

static void leave(void)
{
	typeof(leave) *function = __symbol_get("rpcrdma_unregister_nvfs_dma_ops");

	function();
	WRITE_ONCE(registered, false);
	WARN_ON_ONCE(atomic_read(&mappings));
	__symbol_put("rpcrdma_unregister_nvfs_dma_ops");
	__symbol_put("rpcrdma_register_nvfs_dma_ops");
}

static int set_registered(const char *text, const struct kernel_param *parameter)
{
	bool wanted;
	int error = kstrtobool(text, &wanted);

	if (error || wanted == registered)
		return error;
	if (wanted)
		return enter();
	leave();
	return 0;
}

module_param_call(registered, set_registered, param_get_bool, &registered, 0644);
MODULE_PARM_DESC(registered, "with the transport; a write returns when that has");

static int __init fakegpu_init(void)
{
	int error = fakegpu_memory_start();

	if (error)
		return error;
	error = fakegpu_adapter_start();
	if (error)
		fakegpu_memory_stop();
	return error;
}

static void __exit fakegpu_exit(void)
{
	if (registered)
		leave();
	fakegpu_adapter_stop();
	fakegpu_memory_stop();
}

module_init(fakegpu_init);
module_exit(fakegpu_exit);
MODULE_DESCRIPTION("Stand-in for nvidia-fs and a GPU");
MODULE_LICENSE("GPL");
