/* SPDX-License-Identifier: GPL-2.0 */
/* Allocations, pages and scatterlists. */
#ifndef KERNEL_MEMORY_H
#define KERNEL_MEMORY_H

#define PAGE_SHIFT __builtin_ctzl(PAGE_SIZE)
#define totalram_pages() ((16UL << 30) / PAGE_SIZE)
#define PAGE_ALIGN(bytes) round_up(bytes, PAGE_SIZE)
#define offset_in_page(address) ((unsigned long)(address) % PAGE_SIZE)

#define gfp_t unsigned int
enum { GFP_KERNEL = 1, GFP_KERNEL_ACCOUNT = 1, GFP_NOFS = 1 };
enum { __GFP_ZERO = 2, __GFP_NORETRY = 4, __GFP_NOWARN = 8, GFP_NOWAIT = 16, __GFP_RETRY_MAYFAIL = 32 };

void *kmalloc(size_t size, gfp_t gfp);
void kfree(const void *memory);
char *kasprintf(gfp_t gfp, const char *format, ...);

#define kzalloc(size, gfp) kmalloc(size, (gfp) | __GFP_ZERO)
#define kmalloc_array(count, size, gfp) kmalloc((size_t)(count) * (size), gfp)
#define kvmalloc_array kmalloc_array
#define kvcalloc(count, size, gfp) kmalloc_array(count, size, (gfp) | __GFP_ZERO)
#define kcalloc kvcalloc
#define kvfree kfree
#define kfree_sensitive kfree
#define kstrdup(text, gfp) kasprintf(gfp, "%s", text)

struct page {
	u32 references;
	u32 mappings;
	void *mapping;
	unsigned long index;
};

#define PageCompound(...) false

/* For the tests and the device, whose own pages never fail. */
struct page *fake_page_alloc(void);
struct page *alloc_pages(gfp_t gfp, u32 order);
unsigned long alloc_pages_bulk(gfp_t gfp, unsigned long count, struct page **array);
void split_page(struct page *page, u32 order);
void get_page(struct page *page);
void put_page(struct page *page);
void *page_address(const struct page *page);
struct page *virt_to_page(const void *address);

#define alloc_page(gfp) alloc_pages(gfp, 0)
#define page_ref_count(page) ((page)->references)
#define kmap_local_page page_address
#define kunmap_local(address) ((void)(address))
/* That follows each copy into SUNRPC's pages, so it counts them. */
void flush_dcache_page(struct page *page);

struct bio_vec {
	struct page *bv_page;
	u32 bv_len, bv_offset;
};

struct scatterlist {
	struct page *page;
	u32 length, offset;
	u64 dma_address;
	u32 dma_length;
};

struct sg_table {
	struct scatterlist *sgl;
	u32 orig_nents;
};

static inline int sg_alloc_table(struct sg_table *table, u32 entries, gfp_t gfp)
{
	*table = (struct sg_table){ kzalloc(entries * sizeof(*table->sgl), gfp), entries };
	return table->sgl ? 0 : -ENOMEM;
}

static inline void sg_set_page(struct scatterlist *sg, struct page *page, u32 length, u32 offset)
{
	sg->page = page;
	sg->length = length;
	sg->offset = offset;
}

#define sg_free_table(table) kfree((table)->sgl)
#define sg_next(sg) ((sg) + 1)
#define sg_dma_address(sg) ((sg)->dma_address)
#define sg_dma_len(sg) ((sg)->dma_length)
#define for_each_sg(list, sg, count, i) for ((i) = 0, (sg) = (list); (i) < (count); (i)++, (sg)++)

#endif
