// SPDX-License-Identifier: GPL-2.0
/*
 * The mlx5 driver's hex dump of a failed completion. All that matters is in the
 * last 16 of its 64 bytes (struct mlx5_err_cqe).
 */
#include <infiniband/verbs.h>
#include <stdlib.h>

#include "readers.h"

#define HEX		"0123456789abcdefABCDEF"
#define ROW_BYTES	16
#define CQE_WORDS	16

enum { AT_VENDOR_SYNDROME = 6, AT_SYNDROME, AT_OPCODE, AT_QP, AT_KIND = 15 };
enum { KIND_REQUESTER_ERROR = 13, KIND_RESPONDER_ERROR };

static const u8 statuses[U8_MAX + 1] = {
	[0x01] = IBV_WC_LOC_LEN_ERR,
	[0x02] = IBV_WC_LOC_QP_OP_ERR,
	[0x04] = IBV_WC_LOC_PROT_ERR,
	[0x05] = IBV_WC_WR_FLUSH_ERR,
	[0x06] = IBV_WC_MW_BIND_ERR,
	[0x10] = IBV_WC_BAD_RESP_ERR,
	[0x11] = IBV_WC_LOC_ACCESS_ERR,
	[0x12] = IBV_WC_REM_INV_REQ_ERR,
	[0x13] = IBV_WC_REM_ACCESS_ERR,
	[0x14] = IBV_WC_REM_OP_ERR,
	[0x15] = IBV_WC_RETRY_EXC_ERR,
	[0x16] = IBV_WC_RNR_RETRY_EXC_ERR,
	[0x22] = IBV_WC_REM_ABORT_ERR,
};

static const u8 operations[U8_MAX + 1] = {
	[0x01] = RPCRDMA_OP_SEND,	/* with invalidation */
	[0x08] = RPCRDMA_OP_WRITE,
	[0x09] = RPCRDMA_OP_WRITE,
	[0x0a] = RPCRDMA_OP_SEND,
	[0x0b] = RPCRDMA_OP_SEND,
	[0x10] = RPCRDMA_OP_READ,
	[0x25] = RPCRDMA_OP_REGISTER,	/* the adapter invalidates with the same request */
};

static void decode(const u8 row[ROW_BYTES], struct event *event)
{
	u8 kind = row[AT_KIND] >> 4;

	if (kind != KIND_REQUESTER_ERROR && kind != KIND_RESPONDER_ERROR)
		return;
	event->from_cqe = true;
	event->syndrome = row[AT_SYNDROME];
	event->vendor_syndrome = row[AT_VENDOR_SYNDROME];
	event->opcode = row[AT_OPCODE];
	event->qp = row[AT_QP] << 16 | row[AT_QP + 1] << 8 | row[AT_QP + 2];
	event->operation = kind == KIND_RESPONDER_ERROR ? RPCRDMA_OP_RECEIVE :
							 operations[event->opcode];
	/* Only a server moves data by RDMA. */
	if (event->operation == RPCRDMA_OP_READ || event->operation == RPCRDMA_OP_WRITE)
		event->side = SIDE_SERVER;
	event_set_status(event, statuses[event->syndrome] ?: IBV_WC_GENERAL_ERR);
}

static u8 hex_byte(const char *digits)
{
	char pair[] = { digits[0], digits[1], '\0' };

	return strtoul(pair, NULL, 16);
}

/* "WC error: 10, Message: remote access error" */
void read_cqe_status(const struct message *message, struct event *event)
{
	const char *at = message->text;
	long long status;

	if (!take_number(&at, "error: ", 10, &status) || !take(&at, ", Message:"))
		return;
	message->context->dump = DUMP_OF_RDMA;
	event_set_status(event, status);
}

/* Early kernels follow the heading with sixteen words, and no offsets. */
void read_cqe_heading(const struct message *message, struct event *event)
{
	const char *at = message->text;
	u8 cqe[4 * CQE_WORDS];
	size_t length = 0;

	message->context->dump = DUMP_OF_RDMA;
	while (length < sizeof(cqe) && (at = strchr(at, ' '))) {
		at++;
		if (strspn(at, HEX) < 8 || (at[8] && strchr(":.", at[8])))
			continue;
		for (int i = 0; i < 4; i++)
			cqe[length++] = hex_byte(at + 2 * i);
	}
	if (length == sizeof(cqe))
		decode(cqe + sizeof(cqe) - ROW_BYTES, event);
}

/* The Ethernet driver dumps its own queues' failures in the same form. */
void read_ethernet_heading(const struct message *message, struct event *event)
{
	(void)event;
	message->context->dump = DUMP_OF_ETHERNET;
}

void read_cqe_row(const struct message *message, struct event *event)
{
	enum dump_kind dump = message->context->dump;
	const char *at = message->text;
	u8 row[ROW_BYTES];

	message->context->dump = DUMP_UNANNOUNCED;
	for (int i = 0; i < ROW_BYTES; i++) {
		if (strspn(at, HEX) < 2)
			return;
		row[i] = hex_byte(at);
		at += 2 + (at[2] == ' ');
	}
	/* Pasted without its heading, a row must look the part. */
	if (dump == DUMP_OF_RDMA || (dump == DUMP_UNANNOUNCED && statuses[row[AT_SYNDROME]] &&
				     !memcmp(row, "\0\0\0", 4)))
		decode(row, event);
}
