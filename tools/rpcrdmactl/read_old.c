// SPDX-License-Identifier: GPL-2.0
/*
 * What older kernels' transport logged, and the NFS client's own complaints.
 */
#include <infiniband/verbs.h>

#include "clue.h"

/* A status in words comes early in its line. Further on, it belongs to some other message. */
#define STATUS_REACH 72

/* The kernel words some statuses otherwise than libibverbs does. */
static const struct {
	const char *words;
	enum ibv_wc_status status;
} kernel_wordings[] = {
	{ "WR flushed", IBV_WC_WR_FLUSH_ERR },
	{ "memory bind operation error", IBV_WC_MW_BIND_ERR },
	{ "invalid request error", IBV_WC_REM_INV_REQ_ERR },
	{ "remote invalid request error", IBV_WC_REM_INV_REQ_ERR },
	{ "operation aborted", IBV_WC_REM_ABORT_ERR },
};

static u32 status_in_words(const char *at)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernel_wordings); i++)
		if (take(&at, kernel_wordings[i].words))
			return kernel_wordings[i].status;
	for (u32 status = IBV_WC_LOC_LEN_ERR; status <= IBV_WC_GENERAL_ERR; status++)
		if (take(&at, ibv_wc_status_str(status)))
			return status;
	return IBV_WC_SUCCESS;
}

static void guess_operation(const char *label, struct clue *clue)
{
	if (strcasestr(label, "recv") || strcasestr(label, "receive"))
		clue->operation = RPCRDMA_OP_RECEIVE;
	else if (strcasestr(label, "read"))
		clue->operation = RPCRDMA_OP_READ;
	else if (strcasestr(label, "write"))
		clue->operation = RPCRDMA_OP_WRITE;
	else if (strcasestr(label, "fastreg"))
		clue->operation = RPCRDMA_OP_REGISTER;
	else if (strcasestr(label, "send") && !strstr(label, "sendcq"))
		clue->operation = RPCRDMA_OP_SEND;
}

/* Such as "Recv: local length error (1/0x0)". */
static void read_status(const char *text, struct clue *clue)
{
	char label[STATUS_REACH + 1];

	text_copy(label, text);
	label[strcspn(label, "[")] = '\0';
	for (char *colon = strstr(label, ": "); colon; colon = strstr(colon + 1, ": ")) {
		u32 status = status_in_words(text + (colon - label) + 2);

		if (colon - label >= 6 && !strncmp(colon - 6, "kernel", 6))
			return;
		if (status == IBV_WC_SUCCESS)
			continue;
		*colon = '\0';
		clue_set_status(clue, status);
		if (*clue->cause)
			guess_operation(label, clue);
		return;
	}
}

void read_old_line(const struct message *message, struct clue *clue)
{
	const char *at = message->text;
	long long error = 0;

	if (take(&at, "connection to ")) {
		take_word(&at, clue->peer, sizeof(clue->peer));
		if (take_number(&at, " closed (", 10, &error))
			clue_set(clue, CLUE_LOST, "connection closed");
		else if (take(&at, " on "))
			clue_set(clue, CLUE_CONNECTED, "connected");
	} else if (take_number(&at, "failed to send reply chunks, rc=", 10, &error)) {
		clue_set(clue, CLUE_FAULT, "a reply could not be sent (a consequence)");
	} else if (take_number(&at, "Error ", 10, &error) && take(&at, " posting ")) {
		clue_set(clue, CLUE_FAULT, "a request could not be posted (a consequence)");
	} else {
		error = 0;
		read_status(message->text, clue);
	}
	clue->error = error;
}

void read_nfs_line(const struct message *message, struct clue *clue)
{
	const char *at = message->text;

	if (!take(&at, "server ") || !take_word(&at, clue->peer, sizeof(clue->peer)))
		return;
	if (take(&at, " not responding"))
		clue_set(clue, CLUE_FAULT, "NFS: server not responding (a consequence)");
	else if (take(&at, " OK"))
		clue_set(clue, CLUE_REMARK, "NFS: server OK");
}
