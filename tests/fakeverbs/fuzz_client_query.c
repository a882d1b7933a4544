// SPDX-License-Identifier: GPL-2.0
/* The first byte chooses the version, and one reply of a proof that the rest then replaces. */
#include <xprtrdma/rails/query.h>

#include "client.h"
#include "nfsd.h"

#define MOST_STEPS 6

/* Returns false if the server has asked for time. */
static bool exchange(struct xprtrdma_query *query, struct page *page, const struct kvec *forged)
{
	struct rpcrdma_cursor cursor = { &page, .end = PAGE_SIZE };
	struct kvec reply;

	xprtrdma_query_encode(query, &cursor, 1);
	fake_check(!cursor.overrun && cursor.offset <= RPCRDMA_MIN_INLINE / 2, "a query is too long");
	reply = forged ? *forged : nfsd_answer(0, page_address(page), cursor.offset);
	cursor = (struct rpcrdma_cursor){ &page, .end = min(reply.iov_len, PAGE_SIZE) };
	memcpy(page_address(page), reply.iov_base, cursor.end);
	return xprtrdma_query_decode(query, &cursor);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const u32 versions[][2] = { { 3, 0 }, { 4, 0 }, { 4, 1 }, { 4, 2 } };
	struct xprtrdma_query query = {};
	struct page *page;
	u32 steps = 0;

	if (!size)
		return 0;
	client_start(&fake_adapters[FAKE_ROOMY]);
	page = fake_page_alloc();
	nfsd.root.version = versions[*data % 4][0];
	nfsd.root.minor_version = versions[*data % 4][1];
	nfsd.faces[0].lacks_session = *data & 16;
	query.root = nfsd.root;
	xprtrdma_query_begin_root(&query);
	while (query.step && steps++ < *data / 4 % 4)
		exchange(&query, page, NULL);
	while (query.step && exchange(&query, page, &(struct kvec){ (u8 *)data + 1, size - 1 }))
		fake_check(steps++ < MOST_STEPS, "a server keeps a query going");
	xprtrdma_query_begin_end(&query);
	while (query.step && exchange(&query, page, &(struct kvec){ (u8 *)data + 1, size - 1 }))
		fake_check(steps++ < 2 * MOST_STEPS, "a server keeps a query from ending");
	put_page(page);
	client_finish();
	return 0;
}
