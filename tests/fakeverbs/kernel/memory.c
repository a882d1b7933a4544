// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that is counted, can be made to fail, and starts out as junk. No page
 * has a neighbour unless it was asked for, and ASan guards what lies between.
 */
#include <sanitizer/asan_interface.h>
#include <stdarg.h>

#include "fake.h"

#define JUNK	0xa5
/* A page, the second of a pair, and a guard. */
#define STRIDE	3
#define PAGES	(STRIDE * (PAGE_SIZE > 4096 ? 4096 : 16384))

/* The most fresh pages that one bulk allocation gives. */
#define BULK	3

static u8 arena[PAGES][PAGE_SIZE] __aligned(PAGE_SIZE);
static struct page pages[PAGES];
static u32 guarded;

void *kmalloc(size_t size, gfp_t gfp)
{
	might_sleep();
	if (fake_strikes(FAKE_ALLOCATION))
		return NULL;
	fake.live[FAKE_ALLOCATIONS]++;
	return memset(malloc(size), gfp & __GFP_ZERO ? 0 : JUNK, size);
}

void kfree(const void *memory)
{
	fake.live[FAKE_ALLOCATIONS] -= !!memory;
	free((void *)memory);
}

char *kasprintf(gfp_t gfp, const char *format, ...)
{
	const size_t size = 64;
	char *text = kmalloc(size, gfp);
	va_list arguments;

	va_start(arguments, format);
	if (text)
		vsnprintf(text, size, format, arguments);
	va_end(arguments);
	return text;
}

void *page_address(const struct page *page)
{
	fake_check(page->references, "a free page is used");
	return arena[page - pages];
}

struct page *virt_to_page(const void *address)
{
	size_t index = ((uintptr_t)address - (uintptr_t)arena) / PAGE_SIZE;

	fake_check(index < PAGES, "an address lies in no page");
	return &pages[index];
}

/* Going round keeps a freed page out of use for as long as possible. */
static struct page *take_pages(u32 count, int fill)
{
	u32 index;

	fake_check(fake.live[FAKE_PAGES] + count <= PAGES / STRIDE, "too many pages are in use");
	do {
		index = fake.next_page++ * STRIDE % PAGES;
	} while (pages[index].references || pages[index + 1].references);
	for (; guarded < index + STRIDE; guarded++)
		ASAN_POISON_MEMORY_REGION(arena[guarded], PAGE_SIZE);

	ASAN_UNPOISON_MEMORY_REGION(arena[index], count * PAGE_SIZE);
	memset(arena[index], fill, count * PAGE_SIZE);
	fake.live[FAKE_PAGES] += count;
	pages[index].references = 1;
	pages[index].index = 0;
	return &pages[index];
}

struct page *fake_page_alloc(void)
{
	return take_pages(1, JUNK);
}

struct page *alloc_pages(gfp_t gfp, u32 order)
{
	might_sleep();
	fake_check(order <= 1, "a large contiguous allocation");
	if (fake_strikes(FAKE_ALLOCATION) || (fake.reclaim_ms && gfp & GFP_NOWAIT))
		return NULL;
	if (fake.reclaim_ms)
		fake_run(fake.reclaim_ms);
	return take_pages(1 << order, gfp & __GFP_ZERO ? 0 : JUNK);
}

/* As in the kernel, it skips entries that are in use, and stops early with memory to spare. */
unsigned long alloc_pages_bulk(gfp_t gfp, unsigned long count, struct page **array)
{
	unsigned long filled, fresh = 0;

	for (filled = 0; filled < count && fresh < BULK; filled++) {
		if (array[filled])
			continue;
		array[filled] = fresh++ ? take_pages(1, gfp & __GFP_ZERO ? 0 : JUNK) : alloc_page(gfp);
		if (!array[filled])
			break;
	}
	return filled;
}

void split_page(struct page *page, u32 order)
{
	page[order].references = 1;
}

void get_page(struct page *page)
{
	fake_check(page->references, "a free page is held");
	page->references++;
}

void put_page(struct page *page)
{
	fake_check(page->references, "a page is freed twice");
	if (--page->references)
		return;
	fake_check(!page->mappings, "a page is freed while the device can reach it");
	ASAN_POISON_MEMORY_REGION(arena[page - pages], PAGE_SIZE);
	fake.live[FAKE_PAGES]--;
}

void flush_dcache_page(struct page *page)
{
	fake.pages_copied += page != fake.last_copied_page;
	fake.last_copied_page = page;
}
