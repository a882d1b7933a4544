/* SPDX-License-Identifier: GPL-2.0 */
/* Hash tables of one bucket, so that every key collides with every other. */
#ifndef KERNEL_HASH_H
#define KERNEL_HASH_H

struct hlist_node {
	struct list_head link;
};

#define DEFINE_HASHTABLE(name, ...) LIST_HEAD(name)
#define jhash(key, length, seed) ((void)(key), (void)(length), (seed))
#define hash_add(table, node, key) ((void)(key), list_add(&(node)->link, &(table)))
#define hash_for_each_possible(table, entry, member, ...) \
	list_for_each_entry(entry, &(table), member.link)

static inline void hash_del(struct hlist_node *node)
{
	if (node->link.next)
		list_del(&node->link);
}

#endif
