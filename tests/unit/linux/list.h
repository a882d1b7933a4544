/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's circular lists, on those of the C library. */
#ifndef UNIT_LINUX_LIST_H
#define UNIT_LINUX_LIST_H

#include <linux/kernel.h>
#include <search.h>

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

#define list_add_tail(node, head) insque(node, (head)->prev)
#define list_empty(head) ((head)->next == (head))
#define list_del(node) remque(node)
#define list_for_each_entry(entry, head, member)				\
	for (entry = container_of((head)->next, typeof(*entry), member);	\
	     &entry->member != (head);						\
	     entry = container_of(entry->member.next, typeof(*entry), member))

#endif
