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
#include <rpcrdma/internals.h>

#include "gpu.h"

static DECLARE_RWSEM(xprtrdma_gpu_lock);
static const struct xprtrdma_gpu_ops *xprtrdma_gpu_ops;
static bool xprtrdma_gpu_is_leaving;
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
	up_write(&xprtrdma_gpu_lock);
	return error;
}
EXPORT_SYMBOL_GPL(rpcrdma_register_nvfs_dma_ops);

/*
 * A mapping ends with its reply or its connection. Until the last has, GPU pages are
 * still recognised, so that their calls fail and are not taken for ordinary ones.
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

enum xprtrdma_memory xprtrdma_gpu_classify(const struct rpc_rqst *rqst)
{
	u32 count, found = 0, i;
	struct page **pages;

	if (!READ_ONCE(xprtrdma_gpu_ops))
		return XPRTRDMA_HOST_MEMORY;
	pages = rpcrdma_rqst_data_pages(rqst, &count);
	down_read(&xprtrdma_gpu_lock);
	for (i = 0; xprtrdma_gpu_ops && i < count; i++)
		found += pages[i] && xprtrdma_gpu_ops->is_gpu_page(pages[i]);
	up_read(&xprtrdma_gpu_lock);
	if (!found)
		return XPRTRDMA_HOST_MEMORY;
	return found == count ? XPRTRDMA_GPU_MEMORY : XPRTRDMA_MIXED_MEMORY;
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
	if (xprtrdma_gpu_ops && !xprtrdma_gpu_is_leaving) {
		mapped = xprtrdma_gpu_ops->map(device->dma_device, sg, entries, direction,
					       DMA_ATTR_NO_WARN);
		if (mapped == entries)
			atomic_inc(&xprtrdma_gpu_mappings);
		else
			mapped = -EFAULT;
	}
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
