/* SPDX-License-Identifier: GPL-2.0 */
/* A page is a pointer to its own memory. */
#ifndef TOOLS_LINUX_MM_H
#define TOOLS_LINUX_MM_H

#ifndef PAGE_SIZE
#define PAGE_SIZE 4096UL
#endif

struct page;

static inline void *page_address(struct page *page)
{
	return page;
}

#endif
