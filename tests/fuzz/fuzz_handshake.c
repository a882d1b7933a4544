// SPDX-License-Identifier: GPL-2.0
/* The input is a peer's private data. */
#include <rpcrdma/features.h>
#include <rpcrdma/lineage.h>

#include "fuzz.h"

static bool same(struct rpcrdma_handshake a, struct rpcrdma_handshake b)
{
	return a.send_size == b.send_size && a.receive_size == b.receive_size &&
	       a.remote_invalidation == b.remote_invalidation;
}

/* Encoding what was decoded gives the first whole message back, less its reserved bits. */
static void check_round_trip(struct rpcrdma_handshake theirs, const u8 *data, size_t size)
{
	const u8 *found = memmem(data, size, "\xf6\xab\x0e\x18\x01", 5);
	u8 again[RPCRDMA_HANDSHAKE_SIZE];

	rpcrdma_handshake_encode(&theirs, again);
	assert(same(rpcrdma_handshake_decode(again, sizeof(again)), theirs));
	if (!found || data + size - found < 8) {
		assert(same(theirs, (struct rpcrdma_handshake){ 1024, 1024, false }));
		return;
	}
	assert(!memcmp(again, found, 5) && again[5] == (found[5] & 1));
	assert(!memcmp(again + 6, found + 6, 2));
}

/* Both ends come to the same thresholds, and neither is taken beyond its offer. */
static void check_agreement(struct rpcrdma_handshake ours, struct rpcrdma_handshake theirs)
{
	struct rpcrdma_handshake here = rpcrdma_handshake_agree(ours, theirs), there;
	u8 sent[RPCRDMA_HANDSHAKE_SIZE];

	rpcrdma_handshake_encode(&ours, sent);
	there = rpcrdma_handshake_agree(theirs, rpcrdma_handshake_decode(sent, sizeof(sent)));
	assert(here.send_size == there.receive_size && here.receive_size == there.send_size);
	assert(here.remote_invalidation == there.remote_invalidation);
	assert(here.remote_invalidation <= min(ours.remote_invalidation, theirs.remote_invalidation));
	assert(here.send_size >= 1024 && here.send_size <= min(ours.send_size, theirs.receive_size));
	assert(here.receive_size >= 1024 &&
	       here.receive_size <= min(ours.receive_size, theirs.send_size));
}

static void check_lineage(const u8 *data, size_t size)
{
	struct rpcrdma_lineage theirs = rpcrdma_lineage_decode(data, size), again;
	const u8 *found = memmem(data, size, RPCRDMA_LINEAGE_MAGIC, 5);

	again = rpcrdma_lineage_encode(theirs.name, be32_to_cpu(theirs.generation),
				       be32_to_cpu(theirs.key_id), be64_to_cpu(theirs.key_holder));
	assert(rpcrdma_lineage_is_given(&theirs) == (found && data + size - found >= 32));
	assert(!rpcrdma_lineage_is_given(&theirs) || !memcmp(&again, found, 32));
}

/* The first whole message counts, and the server's own is found behind that of RFC 8797. */
static void check_features(struct rpcrdma_handshake ours, const u8 *data, size_t size)
{
	struct rpcrdma_features theirs = rpcrdma_features_decode(data, size), again;
	const u8 *found = memmem(data, size, "\x9dSRV\x01", 5);
	struct {
		u8 handshake[RPCRDMA_HANDSHAKE_SIZE];
		struct rpcrdma_features features;
	} sent = { .features = rpcrdma_features_encode(theirs.flags, be64_to_cpu(theirs.challenge)) };

	assert(theirs.flags == (found && data + size - found >= 16 ? found[5] : 0));
	rpcrdma_handshake_encode(&ours, sent.handshake);
	again = rpcrdma_features_decode((u8 *)&sent, sizeof(sent));
	assert(again.flags == theirs.flags && again.challenge == theirs.challenge);
	assert(same(rpcrdma_handshake_decode((u8 *)&sent, sizeof(sent)), ours));
	assert(!rpcrdma_features_decode((u8 *)&sent, sizeof(sent) - 1).flags);
	assert(!rpcrdma_features_decode(NULL, size).flags);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct rpcrdma_handshake theirs = rpcrdma_handshake_decode(data, size), ours;
	struct choices choices = { data, size };

	ours.send_size = rpcrdma_inline_size(choose(&choices, 3));
	ours.receive_size = rpcrdma_inline_size(choose(&choices, 3));
	ours.remote_invalidation = choose(&choices, 1) & 1;
	check_round_trip(theirs, data, size);
	check_agreement(ours, theirs);
	check_lineage(data, size);
	check_features(ours, data, size);
	return 0;
}
