// SPDX-License-Identifier: GPL-2.0
/*
 * What the in-tree transport logs, or once did, and NFS's own complaints.
 */
#include <infiniband/verbs.h>

#include "readers.h"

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

static void guess_operation(const char *label, struct event *event)
{
	if (strcasestr(label, "recv") || strcasestr(label, "receive"))
		event->operation = RPCRDMA_OP_RECEIVE;
	else if (strcasestr(label, "read"))
		event->operation = RPCRDMA_OP_READ;
	else if (strcasestr(label, "write"))
		event->operation = RPCRDMA_OP_WRITE;
	else if (strcasestr(label, "fastreg"))
		event->operation = RPCRDMA_OP_REGISTER;
	else if (strcasestr(label, "send") && !strstr(label, "sendcq"))
		event->operation = RPCRDMA_OP_SEND;
}

/* Such as "Recv: local length error (1/0x0)". */
static void read_status(const char *text, struct event *event)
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
		event_set_status(event, status);
		if (*event->cause)
			guess_operation(label, event);
		return;
	}
}

static void read_failure(const char *text, struct event *event)
{
	/* That only taints the kernel. */
	if (take(&text, "module verification failed"))
		return;
	if (mentions(text, "not supported by device") || mentions(text, "does not support"))
		event_set_fault(event, cause_reason_name(RPCRDMA_CAUSE_DEVICE_UNFIT),
				"the adapter cannot be used");
	else if (take(&text, "removing device"))
		event_set_fault(event, cause_reason_name(RPCRDMA_CAUSE_DEVICE_REMOVED),
				"the adapter is being removed");
	else if (mentions(text, "fail") || mentions(text, "unable to") || mentions(text, "could not"))
		event_set(event, EVENT_FAULT, "the in-tree transport reports a failure");
}

void read_old_line(const struct message *message, struct event *event)
{
	const char *at = message->text;
	long long error = 0;

	if (read_load_failure(message, event))
		return;
	if (take(&at, "connection to ")) {
		take_word(&at, event->peer, sizeof(event->peer));
		if (take_number(&at, " closed (", 10, &error))
			event_set(event, EVENT_LOST, "connection closed");
		else if (take(&at, " on "))
			event_set(event, EVENT_CONNECTED, "connected");
	} else if (take_number(&at, "failed to send reply chunks, rc=", 10, &error)) {
		event_set(event, EVENT_FAULT, "a reply could not be sent (a consequence)");
	} else if (take_number(&at, "Error ", 10, &error) && take(&at, " posting ")) {
		event_set(event, EVENT_FAULT, "a request could not be posted (a consequence)");
	} else {
		error = 0;
		read_status(message->text, event);
		if (!event->kind)
			read_failure(message->text, event);
	}
	event->error = error;
}

void read_nfs_line(const struct message *message, struct event *event)
{
	const char *at = message->text;

	if (take(&at, "an incorrect mount option") ||
	    take(&at, "requested NFS version or transport protocol")) {
		event_set(event, EVENT_FAULT, "mount.nfs fails (a consequence)");
		event->next_step = "If that was a mount over RDMA, run 'rpcrdmactl doctor SERVER' on the client. Most often no module for it can be loaded.";
		return;
	}
	if (!take(&at, "server ") || !take_word(&at, event->peer, sizeof(event->peer)))
		return;
	if (take(&at, " not responding"))
		event_set(event, EVENT_FAULT, "NFS: server not responding (a consequence)");
	else if (take(&at, " OK"))
		event_set(event, EVENT_REMARK, "NFS: server OK");
}

void read_nfsd_line(const struct message *message, struct event *event)
{
	const char *at = message->text;

	if (take(&at, "too many open ")) {
		event_set_fault(event, cause_reason_name(RPCRDMA_CAUSE_EVICTED),
				"nfsd closes connections");
	} else if (take(&at, "Unable to request RDMA")) {
		event_set(event, EVENT_FAULT, "nfsd cannot listen for RDMA");
		event->next_step = "Run 'modprobe svcrdma' and then 'rpcrdmactl doctor' on the server, and restart nfsd.";
	}
}
