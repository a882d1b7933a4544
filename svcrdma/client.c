// SPDX-License-Identifier: GPL-2.0
/*
 * The table of clients. Its lock is taken only as connections come and go.
 */
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/once.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/sunrpc/addr.h>

#include "client.h"

#define MAX_REMEMBERED 4096

static DEFINE_SPINLOCK(svcrdma_clients_lock);
static DEFINE_HASHTABLE(svcrdma_clients, 11);
static LIST_HEAD(svcrdma_remembered);
static u32 svcrdma_remembered_count;

static u32 svcrdma_client_hash(const struct sockaddr_storage *address)
{
	const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)address;
	const struct sockaddr_in *ipv4 = (const struct sockaddr_in *)address;
	static u32 seed;

	get_random_once(&seed, sizeof(seed));
	return address->ss_family == AF_INET6 ?
	       jhash(&ipv6->sin6_addr, sizeof(ipv6->sin6_addr), seed) :
	       jhash(&ipv4->sin_addr, sizeof(ipv4->sin_addr), seed);
}

struct svcrdma_client *svcrdma_client_get(const struct net *net,
					  const struct sockaddr_storage *address)
{
	struct svcrdma_client *client, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	u32 hash = svcrdma_client_hash(address);

	if (!fresh)
		return NULL;
	INIT_LIST_HEAD(&fresh->remembered);
	fresh->users = 1;
	fresh->net = net;
	fresh->address = *address;
	svcrdma_account_init(&fresh->share);
	svcrdma_running_init(&fresh->running);

	spin_lock(&svcrdma_clients_lock);
	hash_for_each_possible(svcrdma_clients, client, node, hash) {
		if (client->net == net && rpc_cmp_addr((struct sockaddr *)&client->address,
						       (const struct sockaddr *)address)) {
			client->users++;
			spin_unlock(&svcrdma_clients_lock);
			kfree(fresh);
			return client;
		}
	}
	hash_add(svcrdma_clients, &fresh->node, hash);
	spin_unlock(&svcrdma_clients_lock);
	return fresh;
}

static void svcrdma_client_put_locked(struct svcrdma_client *client)
{
	lockdep_assert_held(&svcrdma_clients_lock);
	if (--client->users)
		return;
	WARN_ON_ONCE(client->share.used);
	hash_del(&client->node);
	kfree(client);
}

void svcrdma_client_put(struct svcrdma_client *client)
{
	spin_lock(&svcrdma_clients_lock);
	svcrdma_client_put_locked(client);
	spin_unlock(&svcrdma_clients_lock);
}

static void svcrdma_client_forget_beyond(u32 count)
{
	lockdep_assert_held(&svcrdma_clients_lock);
	for (; svcrdma_remembered_count > count; svcrdma_remembered_count--) {
		struct svcrdma_client *oldest = list_first_entry(&svcrdma_remembered,
								 struct svcrdma_client, remembered);

		list_del_init(&oldest->remembered);
		svcrdma_client_put_locked(oldest);
	}
}

/* Keeps @client beyond its last connection, because the next must heed what that has shown. */
void svcrdma_client_remember(struct svcrdma_client *client)
{
	spin_lock(&svcrdma_clients_lock);
	if (list_empty(&client->remembered)) {
		client->users++;
		svcrdma_remembered_count++;
	}
	list_move_tail(&client->remembered, &svcrdma_remembered);
	svcrdma_client_forget_beyond(MAX_REMEMBERED);
	spin_unlock(&svcrdma_clients_lock);
}

void svcrdma_client_forget_all(void)
{
	spin_lock(&svcrdma_clients_lock);
	svcrdma_client_forget_beyond(0);
	spin_unlock(&svcrdma_clients_lock);
}
