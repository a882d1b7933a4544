// SPDX-License-Identifier: GPL-2.0
/*
 * The client's part of rpcrdma/proof.h. There is a key for each pair of addresses,
 * and it is shared by all links. Keys and listeners go with the namespace's last link.
 */
#include <linux/random.h>
#include <linux/sunrpc/addr.h>
#include <net/netns/generic.h>
#include <rpcrdma/disposal.h>

#include "keys.h"

/* One that is dropped is only delivered again. */
#define MAX_KEYS	1024
#define BACKLOG		128

struct xprtrdma_key {
	struct list_head node;
	struct sockaddr_storage from, to;
	u64 holder;			/* random, and told to that server alone */
	siphash_key_t key;		/* random until one is delivered */
};

/* A network namespace's keys, and the listeners to which servers deliver them. */
struct xprtrdma_keys {
	struct mutex listening;		/* guards this group */
	u32 links;
	struct rdma_cm_id *listeners[2];	/* IPv4 and IPv6 */

	spinlock_t lock;		/* guards this group; nests inside all other locks */
	struct list_head list;		/* the most recently used first */
	u32 count;
};

static unsigned int xprtrdma_keys_id;

static struct xprtrdma_keys *xprtrdma_keys_of(struct net *net)
{
	return net_generic(net, xprtrdma_keys_id);
}

static struct xprtrdma_key *xprtrdma_keys_find(struct xprtrdma_keys *keys, u64 holder)
{
	struct xprtrdma_key *key;

	lockdep_assert_held(&keys->lock);
	list_for_each_entry(key, &keys->list, node)
		if (key->holder == holder)
			return key;
	return NULL;
}

static bool xprtrdma_keys_take_delivery(struct xprtrdma_keys *keys,
					const struct rdma_conn_param *request)
{
	struct xprtrdma_key *key;
	siphash_key_t delivered;
	u64 holder;

	if (!rpcrdma_delivery_decode(request->private_data, request->private_data_len, &holder,
				     &delivered))
		return false;
	spin_lock(&keys->lock);
	key = xprtrdma_keys_find(keys, holder);
	if (key)
		key->key = delivered;
	spin_unlock(&keys->lock);
	return key;
}

static int xprtrdma_keys_on_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	if (rpcrdma_port_ignores_requests(id))
		return RPCRDMA_IGNORE_REQUEST;
	if (!xprtrdma_keys_take_delivery(id->context, &event->param.conn))
		return rpcrdma_reject_request(id, NULL, 0);
	return rpcrdma_reject_request(id, RPCRDMA_RECEIPT_MAGIC, RPCRDMA_HANDSHAKE_MAGIC_SIZE);
}

/* A wildcard follows devices and addresses by itself. */
static struct rdma_cm_id *xprtrdma_keys_open_listener(struct net *net, sa_family_t family)
{
	struct rdma_cm_id *id = rdma_create_id(net, xprtrdma_keys_on_cm_event, xprtrdma_keys_of(net),
					       RDMA_PS_TCP, IB_QPT_RC);
	struct sockaddr_storage any = { .ss_family = family };
	int error;

	if (IS_ERR(id))
		return id;
	rpc_set_port((struct sockaddr *)&any, RPCRDMA_KEY_PORT);
	error = rdma_set_afonly(id, 1) ?: rdma_bind_addr(id, (struct sockaddr *)&any) ?:
		rdma_listen(id, BACKLOG);
	if (error) {
		rdma_destroy_id(id);
		return ERR_PTR(error);
	}
	return id;
}

/* From a worker: whoever mounts may lack the capability for a reserved port. */
int xprtrdma_keys_listen(const struct rdma_cm_id *id)
{
	sa_family_t family = id->route.addr.src_addr.ss_family;
	struct net *net = id->route.addr.dev_addr.net;
	struct xprtrdma_keys *keys = xprtrdma_keys_of(net);
	struct rdma_cm_id **place = &keys->listeners[family == AF_INET6];
	struct rdma_cm_id *listener;

	mutex_lock(&keys->listening);
	listener = *place ?: xprtrdma_keys_open_listener(net, family);
	if (!IS_ERR(listener))
		*place = listener;
	mutex_unlock(&keys->listening);
	return PTR_ERR_OR_ZERO(listener);
}

static struct xprtrdma_key *xprtrdma_keys_find_pair(struct xprtrdma_keys *keys,
						    const struct rdma_addr *pair)
{
	struct xprtrdma_key *key;

	lockdep_assert_held(&keys->lock);
	list_for_each_entry(key, &keys->list, node)
		if (rpc_cmp_addr((struct sockaddr *)&key->from, (struct sockaddr *)&pair->src_addr) &&
		    rpc_cmp_addr_port((struct sockaddr *)&key->to, (struct sockaddr *)&pair->dst_addr))
			return key;
	return NULL;
}

static void xprtrdma_keys_drop_beyond(struct xprtrdma_keys *keys, u32 count)
{
	lockdep_assert_held(&keys->lock);
	for (; keys->count > count; keys->count--) {
		struct xprtrdma_key *oldest = list_last_entry(&keys->list, struct xprtrdma_key, node);

		list_del(&oldest->node);
		kfree_sensitive(oldest);
	}
}

/* What a connect request says of the key for its addresses. */
int xprtrdma_keys_offer(const struct rdma_cm_id *id, u32 *key_id, u64 *holder)
{
	struct xprtrdma_keys *keys = xprtrdma_keys_of(id->route.addr.dev_addr.net);
	struct xprtrdma_key *key, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);

	if (!fresh)
		return -ENOMEM;
	fresh->from = id->route.addr.src_addr;
	fresh->to = id->route.addr.dst_addr;
	fresh->holder = get_random_u64();
	get_random_bytes(&fresh->key, sizeof(fresh->key));

	spin_lock(&keys->lock);
	key = xprtrdma_keys_find_pair(keys, &id->route.addr);
	if (key) {
		list_move(&key->node, &keys->list);
	} else {
		swap(key, fresh);
		list_add(&key->node, &keys->list);
		keys->count++;
		xprtrdma_keys_drop_beyond(keys, MAX_KEYS);
	}
	*key_id = rpcrdma_key_id(&key->key);
	*holder = key->holder;
	spin_unlock(&keys->lock);
	kfree(fresh);
	return 0;
}

u64 xprtrdma_keys_prove(struct net *net, u64 holder, u64 challenge)
{
	struct xprtrdma_keys *keys = xprtrdma_keys_of(net);
	struct xprtrdma_key *key;
	u64 proof;

	spin_lock(&keys->lock);
	key = xprtrdma_keys_find(keys, holder);
	proof = key ? rpcrdma_proof(&key->key, challenge) : 0;
	spin_unlock(&keys->lock);
	return proof;
}

void xprtrdma_keys_get(struct net *net)
{
	struct xprtrdma_keys *keys = xprtrdma_keys_of(net);

	mutex_lock(&keys->listening);
	keys->links++;
	mutex_unlock(&keys->listening);
}

static void xprtrdma_keys_clear(struct xprtrdma_keys *keys)
{
	int i;

	lockdep_assert_held(&keys->listening);
	for (i = 0; i < ARRAY_SIZE(keys->listeners); i++) {
		if (keys->listeners[i])
			rdma_destroy_id(keys->listeners[i]);
		keys->listeners[i] = NULL;
	}
	spin_lock(&keys->lock);
	xprtrdma_keys_drop_beyond(keys, 0);
	spin_unlock(&keys->lock);
}

/* A listener holds its namespace, so it cannot wait for that to end. */
void xprtrdma_keys_put(struct net *net)
{
	struct xprtrdma_keys *keys = xprtrdma_keys_of(net);

	mutex_lock(&keys->listening);
	if (!--keys->links)
		xprtrdma_keys_clear(keys);
	mutex_unlock(&keys->listening);
}

static int __net_init xprtrdma_keys_init(struct net *net)
{
	struct xprtrdma_keys *keys = xprtrdma_keys_of(net);

	mutex_init(&keys->listening);
	spin_lock_init(&keys->lock);
	INIT_LIST_HEAD(&keys->list);
	return 0;
}

static struct pernet_operations xprtrdma_keys_operations = {
	.init	= xprtrdma_keys_init,
	.id	= &xprtrdma_keys_id,
	.size	= sizeof(struct xprtrdma_keys),
};

int xprtrdma_keys_register(void)
{
	return register_pernet_subsys(&xprtrdma_keys_operations);
}

void xprtrdma_keys_unregister(void)
{
	unregister_pernet_subsys(&xprtrdma_keys_operations);
}
