/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_GPU_H
#define XPRTRDMA_RDMA_GPU_H

#include <linux/scatterlist.h>
#include <linux/sunrpc/xprt.h>
#include <rdma/ib_verbs.h>

#define XPRTRDMA_GPU_MAPS	BIT(1)
#define XPRTRDMA_GPU_FINDS	BIT(2)

/* The start of the table that nvidia-fs registers. Its layout is that module's to decide. */
struct xprtrdma_gpu_ops {
	u64 features;
	void *for_block_devices;
	/* Returns @entries, or a negative number. May sleep. */
	int (*map)(struct device *device, struct scatterlist *sg, int entries,
		   enum dma_data_direction direction, unsigned long attributes);
	/* Sleeps if it drops the last reference to the buffer. */
	int (*unmap)(struct device *device, struct scatterlist *sg, int entries,
		     enum dma_data_direction direction);
	bool (*is_gpu_page)(struct page *page);
};

enum xprtrdma_memory { XPRTRDMA_HOST_MEMORY, XPRTRDMA_GPU_MEMORY, XPRTRDMA_MIXED_MEMORY };

/* nvidia-fs looks these up by name. */
int rpcrdma_register_nvfs_dma_ops(const struct xprtrdma_gpu_ops *ops);
void rpcrdma_unregister_nvfs_dma_ops(void);

enum xprtrdma_memory xprtrdma_gpu_classify(const struct rpc_rqst *rqst);
int xprtrdma_gpu_map(struct ib_device *device, struct scatterlist *sg, u32 entries,
		     enum dma_data_direction direction);
void xprtrdma_gpu_unmap(struct ib_device *device, struct scatterlist *sg, u32 entries,
			enum dma_data_direction direction);

#endif
