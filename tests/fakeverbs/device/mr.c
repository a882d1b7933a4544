// SPDX-License-Identifier: GPL-2.0
/* Protection domains, and memory regions for fast registration. */
#include "device.h"

/* The low byte of a key is its owner's to step. */
#define FIRST_KEY 0x4b000000

struct region {
	struct ib_mr mr;
	struct list_head node;
	struct ib_pd *pd;
	u32 key;		/* of the latest registration to be posted */
	u32 valid_key;		/* zero if the device would refuse any */
	int access;
	u64 pinned;		/* zero once the module knows that the peer is shut out */
	u32 page_size;		/* by which the device walks the list */
	u32 max_pages;
	u64 pages[];
};

static LIST_HEAD(regions);

struct ib_pd *ib_alloc_pd(struct ib_device *device, int flags)
{
	struct ib_pd *pd = kmalloc(sizeof(*pd), GFP_KERNEL);

	if (!pd)
		return ERR_PTR(-ENOMEM);
	*pd = (struct ib_pd){ device, FAKE_LOCAL_KEY };
	return pd;
}

void ib_dealloc_pd(struct ib_pd *pd)
{
	fake_check(!pd->users, "a PD is freed before its queue pair or regions");
	kfree(pd);
}

struct ib_mr *ib_alloc_mr(struct ib_pd *pd, int type, u32 max_pages)
{
	struct region *region;
	u32 key;

	fake_check(max_pages <= fake.adapter->mr_pages, "a region exceeds the device's limit");
	region = kzalloc(struct_size(region, pages, max_pages), GFP_KERNEL);
	if (!region)
		return ERR_PTR(-ENOMEM);
	key = FIRST_KEY + 256 * fake.next_key++;
	*region = (struct region){ { pd->device, key, key }, .pd = pd, .max_pages = max_pages };
	list_add(&region->node, &regions);
	pd->users++;
	return &region->mr;
}

static struct region *region_of(struct ib_mr *mr)
{
	return container_of(mr, struct region, mr);
}

static struct region *region_find(u32 key)
{
	struct region *region;

	list_for_each_entry(region, &regions, node)
		if (region->mr.rkey / 256 == key / 256)
			return region;
	return NULL;
}

static void region_release(struct region *region)
{
	if (region->pinned)
		fake_dma_unpin(region->pinned);
	region->pinned = 0;
}

int ib_dereg_mr(struct ib_mr *mr)
{
	struct region *region = region_of(mr);

	might_sleep();
	region_release(region);
	region->pd->users--;
	list_del(&region->node);
	kfree(region);
	return 0;
}

/*
 * A region is a list of whole pages, so it ends at the first entry that leaves a gap.
 * Like irdma, the device takes a page size that it lacks for its smallest.
 */
int ib_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int entries, u32 *offset, u32 page_size)
{
	struct region *region = region_of(mr);
	u64 sizes = mr->device->attrs.page_size_cap;
	u32 pages = 0;

	fake_check(!region->pinned, "a region is mapped again before its fence");
	region->page_size = sizes & page_size ? page_size : sizes & -sizes;
	mr->iova = sg->dma_address;
	mr->length = 0;
	for (int i = 0; i < entries; i++) {
		u64 start = sg[i].dma_address, end = start + sg[i].dma_length;

		fake_check(sg[i].dma_length, "a region is given more entries than were mapped");
		if (i && (start % page_size || (mr->iova + mr->length) % page_size)) {
			fake.gaps++;
			return i;
		}
		for (u64 page = round_down(start, page_size); page < end; page += page_size) {
			if (pages == region->max_pages)
				return i;
			region->pages[pages++] = page;
			mr->length += min(end, page + page_size) - max(start, page);
		}
	}
	return entries;
}

void ib_update_fast_reg_key(struct ib_mr *mr, u8 key)
{
	mr->rkey = round_down(mr->rkey, 256) + key;
	mr->lkey = mr->rkey;
}

void fake_mr_post(const struct ib_reg_wr *wr)
{
	struct region *region = region_of(wr->mr);

	fake_check(wr->key == wr->mr->rkey, "a registration names another key");
	fake_check(wr->key != region->key, "a region is registered again with the same key");
	fake_check(!region->pinned, "a region is registered again before its fence");
	fake_check(!(wr->access & IB_ACCESS_REMOTE_WRITE) || wr->access & IB_ACCESS_LOCAL_WRITE,
		   "remote write access lacks local write access");
	region->key = wr->key;
	if (wr->access == IB_ACCESS_LOCAL_WRITE)
		return;
	region->pinned = wr->mr->iova;
	fake_dma_pin(region->pinned);
}

void fake_mr_register(u32 key, int access)
{
	struct region *region = region_find(key);

	fake_check(region && !region->valid_key, "a region is registered while valid, or once freed");
	region->valid_key = key;
	region->access = access;
	fake.registrations++;
}

bool fake_mr_invalidate(u32 key)
{
	struct region *region = region_find(key);

	if (!region || region->valid_key != key)
		return false;
	region->valid_key = 0;
	return true;
}

void fake_mr_release(u32 key)
{
	struct region *region = region_find(key);

	if (region && region->key == key)
		region_release(region);
}

void fake_mr_release_all(const struct ib_pd *pd)
{
	struct region *region;

	list_for_each_entry(region, &regions, node)
		if (region->pd == pd)
			region_release(region);
}

bool fake_mr_copy(u32 key, u64 address, void *data, u32 length, int access)
{
	struct region *region = region_find(key);
	u64 at, size;

	if (!region || region->valid_key != key || !(region->access & access) ||
	    address < region->mr.iova || address - region->mr.iova + length > region->mr.length)
		return false;
	size = region->page_size;
	at = address - round_down(region->mr.iova, size);
	for (u32 step; length; at += step, data += step, length -= step) {
		step = min(length, size - at % size);
		fake_check(at / size < region->max_pages, "the device runs off a region's page list");
		fake_dma_copy(region->pages[at / size] + at % size, data, step,
			      access == IB_ACCESS_REMOTE_READ ? DMA_TO_DEVICE : DMA_FROM_DEVICE);
	}
	return true;
}
