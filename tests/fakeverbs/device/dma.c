// SPDX-License-Identifier: GPL-2.0
/*
 * DMA mappings, all through bounce pages: the device sees only what was mapped or
 * synced for it, and the CPU only what was synced back or unmapped.
 *
 * Each mapping has a window of addresses that is never used again.
 */
#include "device.h"

#define WINDOW_SHIFT	32
#define MAX_MAPPINGS	(1 << 18)
#define LARGEST_MERGE	(64 * 1024)
#define BOUNCE_UNIT	2048

struct piece {
	struct page *page, *bounce;
	u32 offset, length;
	u64 address;
};

struct mapping {
	const struct scatterlist *sg;	/* NULL for a single page */
	enum dma_data_direction direction;
	u32 count, pins;
	bool cpu_owns, excused, unmapped;
	struct piece pieces[];
};

static struct mapping *mappings[MAX_MAPPINGS];

static u32 stride(void)
{
	return fake.adapter->placement == FAKE_MERGED ? PAGE_SIZE : 2 * PAGE_SIZE;
}

static struct mapping *mapping_at(u64 address)
{
	u64 window = address >> WINDOW_SHIFT;

	fake_check(window < MAX_MAPPINGS && mappings[window], "address %#llx is not mapped", address);
	return mappings[window];
}

static void bounce(struct piece *piece, u32 length, enum dma_data_direction direction)
{
	void *cpu = page_address(piece->page) + piece->offset, *device = page_address(piece->bounce);

	if (direction == DMA_TO_DEVICE)
		memcpy(device, cpu, length);
	else
		memcpy(cpu, device, length);
}

static u32 placed_offset(const struct scatterlist *sg)
{
	if (fake.adapter->placement != FAKE_GAPPED)
		return sg->offset;
	return sg->length <= BOUNCE_UNIT && !sg->offset ? BOUNCE_UNIT : 0;
}

static struct mapping *map(const struct scatterlist *sg, u32 count,
			   enum dma_data_direction direction)
{
	struct mapping *mapping;
	u64 window;

	fake_check(count, "an empty list is mapped");
	if (fake_strikes(FAKE_MAPPING))
		return NULL;
	window = ++fake.next_mapping;
	fake_check(window < MAX_MAPPINGS, "too many mappings for one scenario");
	mapping = malloc(struct_size(mapping, pieces, count));
	*mapping = (struct mapping){ NULL, direction, count };
	for (u32 i = 0; i < count; i++, sg++) {
		fake_check(sg->length && sg->offset + sg->length <= PAGE_SIZE,
			   "an entry is empty or leaves its page");
		mapping->pieces[i] = (struct piece){
			sg->page, fake_page_alloc(), sg->offset, sg->length,
			(window << WINDOW_SHIFT) + i * stride() + placed_offset(sg) };
		sg->page->mappings++;
		bounce(&mapping->pieces[i], sg->length, DMA_TO_DEVICE);
	}
	fake.live[FAKE_MAPPINGS]++;
	fake.bounce_pages += count;
	mappings[window] = mapping;
	return mapping;
}

static void free_if_done(struct mapping *mapping)
{
	if (!mapping->unmapped || mapping->pins)
		return;
	mappings[mapping->pieces->address >> WINDOW_SHIFT] = NULL;
	for (u32 i = 0; i < mapping->count; i++) {
		mapping->pieces[i].page->mappings--;
		put_page(mapping->pieces[i].bounce);
	}
	fake.live[FAKE_MAPPINGS]--;
	fake.bounce_pages -= mapping->count;
	free(mapping);
}

static void end_mapping(struct mapping *mapping, enum dma_data_direction direction, bool sync)
{
	fake_check(!mapping->unmapped, "memory is unmapped twice");
	fake_check(direction == mapping->direction, "an unmap's direction differs from its map's");
	fake_check(!mapping->pins || mapping->excused, "memory is unmapped before its fence");
	for (u32 i = 0; sync && direction == DMA_FROM_DEVICE && i < mapping->count; i++)
		bounce(&mapping->pieces[i], mapping->pieces[i].length, direction);
	mapping->unmapped = true;
	free_if_done(mapping);
}

u64 ib_dma_map_page(struct ib_device *device, struct page *page, u32 offset, u32 length,
		    enum dma_data_direction direction)
{
	struct mapping *mapping = map(&(struct scatterlist){ page, length, offset }, 1, direction);

	return mapping ? mapping->pieces->address : UINT64_MAX;
}

void dma_unmap_page_attrs(struct device *device, u64 address, u32 length,
			  enum dma_data_direction direction, int attributes)
{
	struct mapping *mapping = mapping_at(address);

	fake_check(!mapping->sg && address == mapping->pieces->address &&
		   length == mapping->pieces->length, "an unmap's range differs from its map's");
	end_mapping(mapping, direction, !(attributes & DMA_ATTR_SKIP_CPU_SYNC));
}

int ib_dma_map_sg(struct ib_device *device, struct scatterlist *sg, int entries,
		  enum dma_data_direction direction)
{
	struct mapping *mapping = map(sg, entries, direction);
	struct scatterlist *last = NULL;

	if (!mapping)
		return 0;
	mapping->sg = sg;
	for (int i = 0; i < entries; i++) {
		const struct piece *piece = &mapping->pieces[i];

		sg[i].dma_address = UINT64_MAX;
		sg[i].dma_length = 0;
		if (last && last->dma_address + last->dma_length == piece->address &&
		    last->dma_length + piece->length <= LARGEST_MERGE) {
			fake.merges++;
		} else {
			last = last ? last + 1 : sg;
			last->dma_address = piece->address;
		}
		last->dma_length += piece->length;
	}
	return last - sg + 1;
}

void ib_dma_unmap_sg(struct ib_device *device, struct scatterlist *sg, int entries,
		     enum dma_data_direction direction)
{
	struct mapping *mapping = mapping_at(sg->dma_address);

	fake_check(sg == mapping->sg && entries == mapping->count,
		   "an unmap's list differs from its map's");
	for (int i = 0; i < entries; i++)
		fake_check(sg[i].page == mapping->pieces[i].page &&
			   sg[i].offset == mapping->pieces[i].offset &&
			   sg[i].length == mapping->pieces[i].length, "a mapped list was changed");
	end_mapping(mapping, direction, true);
}

static void hand_over(u64 address, u32 length, enum dma_data_direction direction, bool to_cpu)
{
	struct mapping *mapping = mapping_at(address);

	fake_check(!mapping->sg && address == mapping->pieces->address &&
		   length <= mapping->pieces->length && direction == mapping->direction,
		   "a sync does not match its map");
	fake_check(!mapping->pins, "a buffer is synced while it is posted");
	if (direction == (to_cpu ? DMA_FROM_DEVICE : DMA_TO_DEVICE))
		bounce(mapping->pieces, length, direction);
	mapping->cpu_owns = to_cpu;
}

void ib_dma_sync_single_for_cpu(struct ib_device *device, u64 address, u32 length,
				enum dma_data_direction direction)
{
	hand_over(address, length, direction, true);
}

void ib_dma_sync_single_for_device(struct ib_device *device, u64 address, u32 length,
				   enum dma_data_direction direction)
{
	hand_over(address, length, direction, false);
}

void fake_dma_pin(u64 address)
{
	struct mapping *mapping = mapping_at(address);

	fake_check(!mapping->cpu_owns, "a buffer is posted without a sync for the device");
	mapping->pins++;
}

void fake_dma_unpin(u64 address)
{
	struct mapping *mapping = mapping_at(address);

	mapping->pins--;
	free_if_done(mapping);
}

/* Allows an unmap ahead of the proof. The pages must still be kept until then. */
void fake_dma_excuse(u64 address)
{
	mapping_at(address)->excused = true;
}

void fake_dma_copy(u64 address, void *data, u32 length, enum dma_data_direction direction)
{
	for (u32 step; length; address += step, data += step, length -= step) {
		struct mapping *mapping = mapping_at(address);
		u32 index = (u32)address / stride();
		struct piece *piece = &mapping->pieces[index];
		void *memory;

		fake_check(!mapping->unmapped && index < mapping->count &&
			   address - piece->address < piece->length,
			   "the device reaches outside a mapping");
		fake_check(direction == mapping->direction, "DMA goes against its mapping's direction");
		step = min(length, piece->address + piece->length - address);
		memory = page_address(piece->bounce) + (address - piece->address);
		if (direction == DMA_TO_DEVICE)
			memcpy(data, memory, step);
		else
			memcpy(memory, data, step);
	}
}
