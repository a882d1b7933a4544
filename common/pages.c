// SPDX-License-Identifier: GPL-2.0
/*
 * Filling vectors of pages, and walking XDR buffers page by page.
 */
#include <linux/highmem.h>
#include <rpcrdma/pages.h>

/*
 * Gives each NULL among @pages a fresh page, and returns how many from the start have one.
 * The bulk allocator stops where the free lists do. Only if it gives none is memory short.
 */
u32 rpcrdma_pages_fill(struct page **pages, u32 count, gfp_t gfp)
{
	u32 filled = 0;

	while (filled < count) {
		u32 more = compat_alloc_pages_bulk(gfp, count - filled, pages + filled);

		if (!more)
			break;
		filled += more;
	}
	return filled;
}

/* Makes room in an empty vector. */
int rpcrdma_pages_reserve(struct rpcrdma_pages *vector, u32 count, gfp_t gfp)
{
	if (count <= vector->capacity)
		return 0;
	kvfree(vector->pages);
	vector->pages = kvmalloc_array(count, sizeof(*vector->pages), gfp);
	vector->capacity = vector->pages ? count : 0;
	return vector->pages ? 0 : -ENOMEM;
}

/* Adds fresh pages until it has @count, for which it has room, or else leaves it empty. */
int rpcrdma_pages_extend(struct rpcrdma_pages *vector, u32 count, gfp_t gfp)
{
	struct page **fresh = vector->pages + vector->count;

	memset(fresh, 0, (count - vector->count) * sizeof(*fresh));
	vector->count += rpcrdma_pages_fill(fresh, count - vector->count, gfp);
	if (vector->count == count)
		return 0;
	rpcrdma_pages_put(vector);
	return -ENOMEM;
}

/* Fills an empty vector with fresh pages for @length bytes, or leaves it empty. */
int rpcrdma_pages_alloc(struct rpcrdma_pages *vector, u32 length, gfp_t gfp)
{
	u32 count = DIV_ROUND_UP(length, PAGE_SIZE);

	WARN_ON_ONCE(vector->count);
	if (!count)
		return 0;
	return rpcrdma_pages_reserve(vector, count, gfp) ?: rpcrdma_pages_extend(vector, count, gfp);
}

/* Views @length bytes from @offset of @pages as a head, up to the page's end, and pages. */
void rpcrdma_xdr_view(struct xdr_buf *buf, struct page **pages, u32 offset, u32 length)
{
	pages += offset / PAGE_SIZE;
	offset %= PAGE_SIZE;
	xdr_buf_init(buf, page_address(pages[0]) + offset, min_t(u32, length, PAGE_SIZE - offset));
	buf->tail[0].iov_base = NULL;
	buf->pages = pages + 1;
	buf->page_base = 0;
	buf->page_len = length - buf->head[0].iov_len;
	buf->buflen = length;
	buf->len = length;
}

/* The bytes from @offset of @buf that lie together in one page, up to @length of them. */
static struct bio_vec rpcrdma_xdr_piece(const struct xdr_buf *buf, u32 offset, u32 length)
{
	const struct kvec *part = buf->head;
	struct bio_vec piece;

	if (offset >= part->iov_len + buf->page_len) {
		offset -= part->iov_len + buf->page_len;
		part = buf->tail;
	} else if (offset >= part->iov_len) {
		offset -= part->iov_len;
		part = NULL;
	}

	if (part) {
		length = min_t(u32, length, part->iov_len - offset);
		piece.bv_page = virt_to_page(part->iov_base + offset);
		piece.bv_offset = offset_in_page(part->iov_base + offset);
	} else {
		length = min(length, buf->page_len - offset);
		piece.bv_page = buf->pages[(buf->page_base + offset) / PAGE_SIZE];
		piece.bv_offset = (buf->page_base + offset) % PAGE_SIZE;
	}
	piece.bv_len = min_t(u32, length, PAGE_SIZE - piece.bv_offset);
	return piece;
}

/*
 * Copies as much of @length bytes as lies together in @buf, and returns how much that was.
 * SUNRPC's helpers would cost more than the copy of a short message.
 */
static __always_inline u32 rpcrdma_xdr_copy(const struct xdr_buf *buf, u32 offset, void *bytes,
					    u32 length, bool is_to_xdr)
{
	const struct kvec *head = buf->head;
	struct bio_vec piece;
	void *page;

	if (offset < head->iov_len) {
		length = min_t(u32, length, head->iov_len - offset);
		memcpy(is_to_xdr ? head->iov_base + offset : bytes,
		       is_to_xdr ? bytes : head->iov_base + offset, length);
	} else if (offset - head->iov_len < buf->page_len) {
		piece = rpcrdma_xdr_piece(buf, offset, length);
		length = piece.bv_len;
		page = kmap_local_page(piece.bv_page);
		memcpy(is_to_xdr ? page + piece.bv_offset : bytes,
		       is_to_xdr ? bytes : page + piece.bv_offset, length);
		kunmap_local(page);
		if (is_to_xdr)
			flush_dcache_page(piece.bv_page);
	} else if (is_to_xdr) {
		write_bytes_to_xdr_buf(buf, offset, bytes, length);
	} else {
		read_bytes_from_xdr_buf(buf, offset, bytes, length);
	}
	return length;
}

void rpcrdma_copy_to_xdr(const struct xdr_buf *buf, u32 to, struct page *const *pages, u32 from,
			 u32 length)
{
	u32 step;

	for (; length; to += step, from += step, length -= step)
		step = rpcrdma_xdr_copy(buf, to, page_address(pages[from / PAGE_SIZE]) + from % PAGE_SIZE,
					min_t(u32, length, PAGE_SIZE - from % PAGE_SIZE), true);
}

void rpcrdma_copy_from_xdr(struct page *const *pages, u32 to, const struct xdr_buf *buf, u32 from,
			   u32 length)
{
	u32 step;

	for (; length; to += step, from += step, length -= step)
		step = rpcrdma_xdr_copy(buf, from, page_address(pages[to / PAGE_SIZE]) + to % PAGE_SIZE,
					min_t(u32, length, PAGE_SIZE - to % PAGE_SIZE), false);
}

/* How many whole pages from @offset of @buf lie in its array, within @length bytes. */
static u32 rpcrdma_xdr_whole_pages(const struct xdr_buf *buf, u32 offset, u32 length,
				   struct page ***pages)
{
	u32 at = offset - buf->head[0].iov_len;

	if (offset < buf->head[0].iov_len || at >= buf->page_len || offset_in_page(buf->page_base + at))
		return 0;
	*pages = buf->pages + (buf->page_base + at) / PAGE_SIZE;
	return min(length, buf->page_len - at) / PAGE_SIZE;
}

static struct scatterlist *rpcrdma_sg_add(struct scatterlist *sg, struct page *page, u32 length,
					  u32 offset)
{
	compat_sg_reuse(sg);
	sg_set_page(sg, page, length, offset);
	return sg_next(sg);
}

/*
 * Describes as much of a range of @buf as one memory region can cover: at most
 * @max_entries pages, with no gap between them. Returns the number of entries,
 * and lowers @length to the bytes in them.
 */
u32 rpcrdma_xdr_to_sg(const struct xdr_buf *buf, u32 offset, u32 *length, struct scatterlist *sg,
		      u32 max_entries)
{
	u32 entries = 0, done = 0;

	while (done < *length && entries < max_entries) {
		struct page **pages = NULL;
		u32 run = rpcrdma_xdr_whole_pages(buf, offset + done, *length - done, &pages);
		struct bio_vec piece;

		run = min(run, max_entries - entries);
		if (run) {
			entries += run;
			done += run * PAGE_SIZE;
			while (run--)
				sg = rpcrdma_sg_add(sg, *pages++, PAGE_SIZE, 0);
			continue;
		}
		piece = rpcrdma_xdr_piece(buf, offset + done, *length - done);
		if (entries && piece.bv_offset)
			break;
		sg = rpcrdma_sg_add(sg, piece.bv_page, piece.bv_len, piece.bv_offset);
		entries++;
		done += piece.bv_len;
		if (piece.bv_offset + piece.bv_len < PAGE_SIZE)
			break;
	}
	*length = done;
	return entries;
}
