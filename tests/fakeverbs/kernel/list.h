/* SPDX-License-Identifier: GPL-2.0 */
/* Circular lists, on those of the C library. */
#ifndef KERNEL_LIST_H
#define KERNEL_LIST_H

#include <search.h>

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD_INIT(name) { &(name), &(name) }
#define list_entry container_of
#define LIST_HEAD(name) struct list_head name = LIST_HEAD_INIT(name)
#define INIT_LIST_HEAD(head) ((head)->next = (head)->prev = (head))
#define list_empty(head) ((head)->next == (head))
#define list_is_singular(head) (!list_empty(head) && (head)->next == (head)->prev)
#define list_add(node, head) insque(node, head)
#define list_add_tail(node, head) insque(node, (head)->prev)
#define list_del_init(node) (list_del(node), INIT_LIST_HEAD(node))
#define list_move(node, head) (list_del(node), list_add(node, head))
#define list_move_tail(node, head) (list_del(node), list_add_tail(node, head))
#define list_splice(list, head) list_pour(list, head)
#define list_splice_tail_init(list, head) list_pour(list, (head)->prev)

static inline void list_del(struct list_head *node)
{
	fake_check(node->next, "a list entry is deleted twice");
	remque(node);
	*node = (struct list_head){};
}

static inline void list_pour(struct list_head *list, struct list_head *after)
{
	while (!list_empty(list)) {
		struct list_head *last = list->prev;

		list_move(last, after);
	}
}

#define list_first_entry(head, type, member) container_of((head)->next, type, member)
#define list_last_entry(head, type, member) container_of((head)->prev, type, member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))
#define list_next_entry(entry, member) list_first_entry(&(entry)->member, typeof(*(entry)), member)
#define list_for_each_entry(entry, head, member)					\
	for (entry = list_first_entry(head, typeof(*entry), member); &entry->member != (head);	\
	     entry = list_next_entry(entry, member))
#define list_for_each_entry_safe(entry, ahead, head, member)				\
	for (entry = list_first_entry(head, typeof(*entry), member);			\
	     &entry->member != (head) && (ahead = list_next_entry(entry, member)); entry = ahead)

#endif
