// SPDX-License-Identifier: GPL-2.0
/*
 * GPUDirect Storage. The pages that NFS is given only stand for a GPU's memory, which
 * no copy by the CPU reaches. nvidia-fs tells which they are, and maps them for a device.
 *
 * The semaphore keeps its table in place during a call, and so does every mapping.
 */
#include <linux/export.h>
#include <linux/pci.h>
#include <linux/rwsem.h>
#include <linux/wait_bit.h>
#include <rpcrdma/compat.h>

#include "base/internals.h"
#include "gpu.h"

/* The highest bit that nvidia-fs sets in the index of each of its pages. */
#define MARK_SHIFT (56 - PAGE_SHIFT)

static DECLARE_RWSEM(xprtrdma_gpu_lock);
static const struct xprtrdma_gpu_ops *xprtrdma_gpu_ops;
static bool xprtrdma_gpu_is_leaving, xprtrdma_gpu_has_registered;
static atomic_t xprtrdma_gpu_mappings;

int rpcrdma_register_nvfs_dma_ops(const struct xprtrdma_gpu_ops *ops)
{
	int error = 0;

	if (!(ops->features & XPRTRDMA_GPU_MAPS) || !(ops->features & XPRTRDMA_GPU_FINDS))
		return -EOPNOTSUPP;
	down_write(&xprtrdma_gpu_lock);
	if (xprtrdma_gpu_ops)
		error = -EBUSY;
	else
		WRITE_ONCE(xprtrdma_gpu_ops, ops);
	WRITE_ONCE(xprtrdma_gpu_has_registered, true);
	up_write(&xprtrdma_gpu_lock);
	return error;
}
EXPORT_SYMBOL_GPL(rpcrdma_register_nvfs_dma_ops);

/*
 * A mapping ends with its reply or its connection, which the call's timeout ends at the
 * latest. Until the last has, GPU pages are still recognised, so that their calls fail
 * and are not taken for ordinary ones.
 */
void rpcrdma_unregister_nvfs_dma_ops(void)
{
	down_write(&xprtrdma_gpu_lock);
	xprtrdma_gpu_is_leaving = true;
	up_write(&xprtrdma_gpu_lock);

	wait_var_event(&xprtrdma_gpu_mappings, !atomic_read(&xprtrdma_gpu_mappings));

	down_write(&xprtrdma_gpu_lock);
	WRITE_ONCE(xprtrdma_gpu_ops, NULL);
	xprtrdma_gpu_is_leaving = false;
	up_write(&xprtrdma_gpu_lock);
}
EXPORT_SYMBOL_GPL(rpcrdma_unregister_nvfs_dma_ops);

/* The pages of other calls are the kernel's own, and may keep a mark from an earlier use. */
static bool xprtrdma_gpu_is_io(const struct rpc_rqst *rqst)
{
	const char *procedure = rpcrdma_task_procedure(rqst->rq_task);

	return !strcmp(procedure, "READ") || !strcmp(procedure, "WRITE");
}

/*
 * nvidia-fs forgets its pages when their process ends, although a killed one's calls live on.
 * Nor has it registered if we were loaded after it was opened. But its mark stays on them.
 * Where it has never been, such an index is only left over from a huge sparse file.
 */
static bool xprtrdma_gpu_has_marks(struct page **pages, u32 count)
{
	u32 i;

	for (i = 0; i < count; i++)
		if (!pages[i] || compat_unowned_page_index(pages[i]) >> MARK_SHIFT != 1)
			return false;
	return count &&
	       (READ_ONCE(xprtrdma_gpu_has_registered) || rpcrdma_module_is_loaded("nvidia_fs"));
}

enum xprtrdma_memory xprtrdma_gpu_classify(const struct rpc_rqst *rqst)
{
	u32 count, found = 0, i;
	struct page **pages;

	if (!rqst->rq_snd_buf.page_len && !rqst->rq_rcv_buf.page_len)
		return XPRTRDMA_HOST_MEMORY;
	pages = rpcrdma_rqst_data_pages(rqst, &count);
	if (xprtrdma_gpu_has_marks(pages, count) && xprtrdma_gpu_is_io(rqst))
		return XPRTRDMA_GPU_MEMORY;
	if (!READ_ONCE(xprtrdma_gpu_ops))
		return XPRTRDMA_HOST_MEMORY;
	down_read(&xprtrdma_gpu_lock);
	for (i = 0; xprtrdma_gpu_ops && i < count; i++)
		found += pages[i] && xprtrdma_gpu_ops->is_gpu_page(pages[i]);
	up_read(&xprtrdma_gpu_lock);
	if (!found)
		return XPRTRDMA_HOST_MEMORY;
	return found == count ? XPRTRDMA_GPU_MEMORY : XPRTRDMA_MIXED_MEMORY;
}

/* nvidia-fs keeps what it had mapped before it failed. It never gives an address of zero. */
static int xprtrdma_gpu_map_all(struct device *device, struct scatterlist *list, u32 entries,
				enum dma_data_direction direction)
{
	struct scatterlist *sg;
	u32 mapped = 0, i;

	lockdep_assert_held(&xprtrdma_gpu_lock);
	for_each_sg(list, sg, entries, i)
		sg_dma_address(sg) = 0;
	if (xprtrdma_gpu_ops->map(device, list, entries, direction, DMA_ATTR_NO_WARN) == entries) {
		atomic_inc(&xprtrdma_gpu_mappings);
		return entries;
	}
	for_each_sg(list, sg, entries, i)
		mapped += mapped == i && sg_dma_address(sg);
	if (mapped)
		xprtrdma_gpu_ops->unmap(device, list, mapped, direction);
	return -EFAULT;
}

/* Returns @entries, or an error that another try would not mend. */
int xprtrdma_gpu_map(struct ib_device *device, struct scatterlist *sg, u32 entries,
		     enum dma_data_direction direction)
{
	int mapped = -ESHUTDOWN;

	/* nvidia-fs takes that for granted. A driver that copies has no device to show it. */
	if (ib_uses_virt_dma(device) || !dev_is_pci(device->dma_device))
		return -ENODEV;
	down_read(&xprtrdma_gpu_lock);
	if (xprtrdma_gpu_ops && !xprtrdma_gpu_is_leaving)
		mapped = xprtrdma_gpu_map_all(device->dma_device, sg, entries, direction);
	up_read(&xprtrdma_gpu_lock);
	return mapped;
}

void xprtrdma_gpu_unmap(struct ib_device *device, struct scatterlist *sg, u32 entries,
			enum dma_data_direction direction)
{
	xprtrdma_gpu_ops->unmap(device->dma_device, sg, entries, direction);
	if (atomic_dec_and_test(&xprtrdma_gpu_mappings))
		wake_up_var(&xprtrdma_gpu_mappings);
}
