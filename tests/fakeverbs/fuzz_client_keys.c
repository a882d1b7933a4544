// SPDX-License-Identifier: GPL-2.0
/* The input is the private data of a request to the client's key port, or of its rejection. */
#include <xprtrdma/rdma/keys.h>

#include "client.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *found = memmem(data, size, RPCRDMA_DELIVERY_MAGIC, 5);
	u64 holder, before;
	bool is_genuine;

	client_start(&fake_adapters[FAKE_TINY]);
	client_mount();
	client_connect();
	holder = be64_to_cpu(fake.lineage.key_holder);
	before = xprtrdma_keys_prove(NULL, holder, 0);
	is_genuine = found && data + size - found >= 32 &&
		     !memcmp(found + 8, &fake.lineage.key_holder, sizeof(holder));

	fake_check(fake_cm_deliver(data, size) == is_genuine, "a receipt is given or withheld wrongly");
	fake_check(is_genuine || xprtrdma_keys_prove(NULL, holder, 0) == before,
		   "a stranger has changed the key");
	fake_check(rpcrdma_is_receipt(data, size) == !!memmem(data, size, RPCRDMA_RECEIPT_MAGIC, 5),
		   "a receipt is misread");
	client_finish();
	return 0;
}
