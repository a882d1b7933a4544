/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How our client proves that it is the kernel at the address that it claims.
 *
 * Anyone can claim any address and port in a connect request, but only root can
 * listen on a reserved port. So the server delivers a key to such a port at that
 * address, in a connect request of its own, which the client rejects with a receipt.
 * Each connection then opens by answering a challenge under that key.
 */
#ifndef RPCRDMA_PROOF_H
#define RPCRDMA_PROOF_H

#include <linux/siphash.h>
#include <rpcrdma/handshake.h>

/* Unassigned, and below the ports from which SUNRPC and the C library connect. */
#define RPCRDMA_KEY_PORT	335

#define RPCRDMA_DELIVERY_MAGIC	"\x9d\x4b\x45\x59\x01"	/* format, then version */
#define RPCRDMA_RECEIPT_MAGIC	"\x9d\x47\x4f\x54\x01"

struct rpcrdma_delivery {
	u8 magic[RPCRDMA_HANDSHAKE_MAGIC_SIZE];
	u8 reserved[3];
	__be64 holder;		/* from the client's request, so no stranger can replace a key */
	__be64 key[2];
};

struct rpcrdma_delivery rpcrdma_delivery_encode(u64 holder, const siphash_key_t *key);
bool rpcrdma_delivery_decode(const u8 *data, u32 length, u64 *holder, siphash_key_t *key);

static inline bool rpcrdma_is_receipt(const u8 *data, u32 length)
{
	return rpcrdma_find_private_data(data, length, RPCRDMA_RECEIPT_MAGIC,
					 RPCRDMA_HANDSHAKE_MAGIC_SIZE);
}

/* Tells the server whether the client has the key already. It proves nothing. */
static inline u32 rpcrdma_key_id(const siphash_key_t *key)
{
	return siphash_2u64(0, 0, key);
}

static inline u64 rpcrdma_proof(const siphash_key_t *key, u64 challenge)
{
	return siphash_2u64(1, challenge, key);
}

#endif
