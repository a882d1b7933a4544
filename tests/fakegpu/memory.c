// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/fakegpu. Reading and writing it reaches the "GPU" memory. Mapping it gives
 * the shadow pages, which are other memory, so that any copy by the CPU shows.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uio.h>

#include "fakegpu.h"

#define PAGES ((16 << 20) / PAGE_SIZE)

/* nvidia-fs numbers its pages from here. */
#define FIRST_INDEX (0x123456789UL << (24 - PAGE_SHIFT))

static bool unmarked;

module_param(unmarked, bool, 0444);
MODULE_PARM_DESC(unmarked, "leave out the index that nvidia-fs gives its pages");

static struct page *shadows[PAGES], *memory[PAGES];

struct page *fakegpu_behind(struct page *shadow)
{
	unsigned long index = page_private(shadow);

	return index < PAGES && shadows[index] == shadow ? memory[index] : NULL;
}

static ssize_t copy(struct kiocb *request, struct iov_iter *user)
{
	size_t done = 0, step = 1;

	while (step && request->ki_pos < PAGES * PAGE_SIZE) {
		struct page *page = memory[request->ki_pos / PAGE_SIZE];
		size_t offset = offset_in_page(request->ki_pos);

		if (iov_iter_rw(user) == READ)
			step = copy_page_to_iter(page, offset, PAGE_SIZE - offset, user);
		else
			step = copy_page_from_iter(page, offset, PAGE_SIZE - offset, user);
		request->ki_pos += step;
		done += step;
	}
	return done;
}

static int map_shadows(struct file *file, struct vm_area_struct *area)
{
	return vm_map_pages(area, shadows, PAGES);
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.read_iter = copy,
	.write_iter = copy,
	.mmap = map_shadows,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &operations,
};

static void free_pages_of(struct page **pages)
{
	int i;

	for (i = 0; i < PAGES && pages[i]; i++) {
		set_page_private(pages[i], 0);
		put_page(pages[i]);
	}
}

static int allocate(struct page **pages)
{
	int i;

	for (i = 0; i < PAGES; i++) {
		pages[i] = alloc_page(GFP_KERNEL | __GFP_ZERO);
		if (!pages[i])
			return -ENOMEM;
		set_page_private(pages[i], i);
		page_folio(pages[i])->index = unmarked ? 0 : FIRST_INDEX + i;
	}
	return 0;
}

int fakegpu_memory_start(void)
{
	int error = allocate(shadows) ?: allocate(memory) ?: misc_register(&device);

	if (error) {
		free_pages_of(shadows);
		free_pages_of(memory);
	}
	return error;
}

void fakegpu_memory_stop(void)
{
	misc_deregister(&device);
	free_pages_of(shadows);
	free_pages_of(memory);
}
