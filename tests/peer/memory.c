// SPDX-License-Identifier: GPL-2.0
/* Registered memory, and the commands that show it to the other side and to the driver. */
#include <inttypes.h>

#include "peer.h"

/* Takes ownership of @bytes. */
struct buffer *buffer_register(struct connection *conn, struct bytes bytes, int access)
{
	static unsigned int last_number;
	struct buffer *buffer = allocate(sizeof(*buffer));

	if (!conn->pd)
		errx(1, "connection %u has no queue pair yet", conn->number);
	buffer->number = ++last_number;
	buffer->bytes = bytes;
	buffer->mr = ibv_reg_mr(conn->pd, bytes.data, bytes.length ?: 1,
				access | IBV_ACCESS_LOCAL_WRITE);
	if (!buffer->mr)
		err(1, "ibv_reg_mr");
	buffer->next = conn->buffers;
	conn->buffers = buffer;
	return buffer;
}

void buffer_release(struct connection *conn, struct buffer *buffer)
{
	struct buffer **link = &conn->buffers;

	while (*link != buffer)
		link = &(*link)->next;
	*link = buffer->next;

	if (buffer->window && ibv_dealloc_mw(buffer->window))
		err(1, "ibv_dealloc_mw");
	if (ibv_dereg_mr(buffer->mr))
		err(1, "ibv_dereg_mr");
	free(buffer->bytes.data);
	free(buffer);
}

/* A Send cannot invalidate a region that user space registered, but it can a window. */
void command_expose(void)
{
	struct connection *conn = next_connection();
	bool as_window = next_number();
	int access = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
	struct buffer *buffer;

	buffer = buffer_register(conn, next_bytes(), as_window ? IBV_ACCESS_MW_BIND : access);
	printf("ok %u %u %" PRIuPTR "\n", buffer->number,
	       as_window ? work_bind_window(conn, buffer) : buffer->mr->rkey,
	       (uintptr_t)buffer->bytes.data);
}

void command_dump(void)
{
	struct buffer *buffer = next_connection()->buffers;
	unsigned int number = next_number();

	while (buffer && buffer->number != number)
		buffer = buffer->next;
	if (!buffer)
		errx(1, "no buffer %u", number);
	fputs("ok", stdout);
	end_line_with(buffer->bytes.data, buffer->bytes.length);
}
