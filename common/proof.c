// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding and decoding the delivery of a key.
 */
#include <rpcrdma/proof.h>

struct rpcrdma_delivery rpcrdma_delivery_encode(u64 holder, const siphash_key_t *key)
{
	struct rpcrdma_delivery delivery = {
		.holder = cpu_to_be64(holder),
		.key = { cpu_to_be64(key->key[0]), cpu_to_be64(key->key[1]) },
	};

	memcpy(delivery.magic, RPCRDMA_DELIVERY_MAGIC, sizeof(delivery.magic));
	return delivery;
}

bool rpcrdma_delivery_decode(const u8 *data, u32 length, u64 *holder, siphash_key_t *key)
{
	struct rpcrdma_delivery delivery;

	data = rpcrdma_find_private_data(data, length, RPCRDMA_DELIVERY_MAGIC, sizeof(delivery));
	if (!data)
		return false;
	memcpy(&delivery, data, sizeof(delivery));
	*holder = be64_to_cpu(delivery.holder);
	*key = (siphash_key_t){ { be64_to_cpu(delivery.key[0]), be64_to_cpu(delivery.key[1]) } };
	return true;
}
