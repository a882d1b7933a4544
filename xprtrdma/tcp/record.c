// SPDX-License-Identifier: GPL-2.0
/*
 * Puts a record together from the fragments on a stream (RFC 5531, 11). It lies in our
 * own pages until it is whole, so no request is pinned while the peer takes its time.
 */
#include "record.h"

#define PIECES 16

static bool xprtrdma_record_has_marker(const struct xprtrdma_record_reader *reader)
{
	return reader->marker_length == sizeof(reader->marker);
}

static int xprtrdma_record_begin_fragment(struct xprtrdma_record_reader *reader)
{
	u32 length = be32_to_cpu(reader->marker) & ~XPRTRDMA_LAST_FRAGMENT, count;

	if (length > XPRTRDMA_MAX_MESSAGE - reader->length)
		return -EMSGSIZE;
	reader->fragment_left = length;
	count = DIV_ROUND_UP(reader->length + length, PAGE_SIZE);
	if (count > reader->page_count)
		reader->page_count += rpcrdma_pages_fill(reader->pages + reader->page_count,
							 count - reader->page_count, GFP_KERNEL);
	return reader->page_count < count ? -ENOMEM : 0;
}

static int xprtrdma_record_read_marker(struct xprtrdma_record_reader *reader,
				       struct xprtrdma_socket *socket)
{
	struct kvec rest = { (u8 *)&reader->marker + reader->marker_length,
			     sizeof(reader->marker) - reader->marker_length };
	int received = xprtrdma_socket_receive(socket, &rest, 1, rest.iov_len);

	if (received <= 0)
		return received;
	reader->marker_length += received;
	if (!xprtrdma_record_has_marker(reader))
		return received;
	return xprtrdma_record_begin_fragment(reader) ?: received;
}

static int xprtrdma_record_read_body(struct xprtrdma_record_reader *reader,
				     struct xprtrdma_socket *socket)
{
	struct kvec pieces[PIECES];
	u32 count, wanted = 0;
	int received;

	for (count = 0; count < PIECES && wanted < reader->fragment_left; count++) {
		u32 at = reader->length + wanted;

		pieces[count].iov_base = page_address(reader->pages[at / PAGE_SIZE]) + at % PAGE_SIZE;
		pieces[count].iov_len = min_t(u32, PAGE_SIZE - at % PAGE_SIZE,
					      reader->fragment_left - wanted);
		wanted += pieces[count].iov_len;
	}
	received = xprtrdma_socket_receive(socket, pieces, count, wanted);
	if (received > 0) {
		reader->length += received;
		reader->fragment_left -= received;
	}
	return received;
}

/*
 * Takes one step, and returns its count of bytes, or an error after which the stream is of
 * no use. If the record is whole then, it stays until the next step.
 */
int xprtrdma_record_read(struct xprtrdma_record_reader *reader, struct xprtrdma_socket *socket)
{
	int received;

	if (reader->is_whole)
		reader->length = 0;
	reader->is_whole = false;
	received = xprtrdma_record_has_marker(reader) ? xprtrdma_record_read_body(reader, socket) :
							xprtrdma_record_read_marker(reader, socket);
	if (received > 0 && xprtrdma_record_has_marker(reader) && !reader->fragment_left) {
		reader->is_whole = be32_to_cpu(reader->marker) & XPRTRDMA_LAST_FRAGMENT;
		reader->marker_length = 0;
	}
	return received;
}

void xprtrdma_record_free(struct xprtrdma_record_reader *reader)
{
	while (reader->page_count)
		put_page(reader->pages[--reader->page_count]);
}
