/* SPDX-License-Identifier: GPL-2.0 */
/* Keyed hashes, and hash tables of one bucket, so that every key collides with every other. */
#ifndef KERNEL_HASH_H
#define KERNEL_HASH_H

struct hlist_node {
	struct list_head link;
};

#define DEFINE_HASHTABLE(name, ...) LIST_HEAD(name)
#define jhash(key, length, seed) ((u32)siphash(key, length, &(siphash_key_t){ { seed } }))
#define hash_add(table, node, key) ((void)(key), list_add(&(node)->link, &(table)))
#define hash_for_each_possible(table, entry, member, ...) \
	list_for_each_entry(entry, &(table), member.link)
#define hash_for_each(table, bucket, entry, member) \
	for (bucket = 0; !bucket; bucket++) \
		hash_for_each_possible(table, entry, member)

static inline void hash_del(struct hlist_node *node)
{
	if (node->link.next)
		list_del(&node->link);
}

/* Every input matters to it, and it keeps no secret. */
#define siphash_key_t struct fake_siphash_key
struct fake_siphash_key {
	u64 key[2];
};

static inline u64 siphash(const void *data, size_t length, const siphash_key_t *key)
{
	u64 hash = key->key[0] + 3 * key->key[1];

	for (size_t i = 0; i < length; i++)
		hash = (hash + ((const u8 *)data)[i] + 1) * 0x100000001b3;
	return hash;
}

#define siphash_2u64(first, second, key) siphash((u64[]){ first, second }, 2 * sizeof(u64), key)

#endif
