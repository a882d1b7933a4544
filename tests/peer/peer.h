/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PEER_H
#define PEER_H

#include <err.h>
#include <netinet/in.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEND_QUEUE_DEPTH 256
#define RECEIVE_QUEUE_DEPTH 128

struct bytes {
	uint8_t *data;
	size_t length;
};

/* Registered memory. It belongs to a connection and never outlives it. */
struct buffer {
	struct buffer *next;
	unsigned int number;
	struct bytes bytes;
	struct ibv_mr *mr;
	struct ibv_mw *window;
	enum { FOR_REMOTE_USE, FOR_RECEIVE, FOR_SEND, FOR_WRITE, FOR_READ } purpose;
};

struct connection {
	struct connection *next;
	unsigned int number;
	struct rdma_cm_id *id;
	struct rdma_conn_param offer;
	uint8_t private_data[UINT8_MAX];
	unsigned int receive_size, receive_count;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct buffer *buffers;
};

/* main.c */
void watch_connection_manager(int fd);
void watch_completions(struct connection *conn);

/* text.c: the next_*() functions consume the arguments of the current command. */
const char *begin_command(char *line);
const char *next_word(void);
uint64_t next_number(void);
struct bytes next_bytes(void);
struct sockaddr_storage next_address(void);
void end_line_with(const void *data, size_t length);
void *allocate(size_t size);

/* connection.c */
void cm_report_event(void);
struct connection *next_connection(void);
void command_listen(void);
void command_connect(void);
void command_accept(void);
void command_close(void);

/* memory.c */
struct buffer *buffer_register(struct connection *conn, struct bytes bytes, int access);
void buffer_release(struct connection *conn, struct buffer *buffer);
void command_expose(void);
void command_dump(void);

/* work.c */
void work_open_queues(struct connection *conn);
void work_close_queues(struct connection *conn);
void work_report_completions(struct connection *conn);
void work_handle_interrupt(struct connection *conn);
uint32_t work_bind_window(struct connection *conn, struct buffer *buffer);
void command_stock(void);
void command_send(void);
void command_write(void);
void command_read(void);

/* forward.c */
void command_forward(void);

#endif
