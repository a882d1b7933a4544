/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_TCP_RECORD_H
#define XPRTRDMA_TCP_RECORD_H

#include <rpcrdma/pages.h>

#include "conn/conn.h"

#define XPRTRDMA_LAST_FRAGMENT	0x80000000U
#define XPRTRDMA_RECORD_PAGES	DIV_ROUND_UP(XPRTRDMA_MAX_MESSAGE, PAGE_SIZE)

/* The record that is coming in. All zero at first. */
struct xprtrdma_record_reader {
	__be32 marker;
	u32 marker_length;		/* so far */
	u32 fragment_left;
	u32 length;
	bool is_whole;
	u32 page_count;			/* added as records grow, and kept */
	struct page *pages[XPRTRDMA_RECORD_PAGES];
};

int xprtrdma_record_read(struct xprtrdma_record_reader *reader, struct xprtrdma_socket *socket);
void xprtrdma_record_free(struct xprtrdma_record_reader *reader);

#endif
