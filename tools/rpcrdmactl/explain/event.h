/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one message of a log or trace says.
 */
#ifndef RPCRDMACTL_EVENT_H
#define RPCRDMACTL_EVENT_H

#include "causes/causes.h"

enum event_kind {
	EVENT_NONE,
	EVENT_FAULT,		/* something failed, and the connection may have survived */
	EVENT_LOST,		/* there is no connection, and one is wanted */
	EVENT_CONNECTED,
	EVENT_CLOSED,		/* in good order */
	EVENT_FLUSH,		/* from our modules, which also say how the connection ended */
	EVENT_REMARK,

	/* relevance.c turns these into faults, or drops them. */
	EVENT_DEVICE,		/* a fault of a device that may not be ours */
	EVENT_REPORT,		/* the kernel begins or ends a stack trace */
	EVENT_FRAME,		/* the transport is in one */
};

struct event {
	const char *what;	/* a few words for the timeline */
	const char *next_step;	/* for a fault that has no cause by name */
	int64_t outage_ms;	/* zero if not stated */
	u32 xid;
	u32 qp;
	u32 xprt;		/* the client's transport plus one, if a trace gives it */
	int error;
	u32 events;		/* that a summary line stands for, and the losses among them */
	u32 losses;
	enum event_kind kind:8;
	enum side side:8;
	enum rpcrdma_operation operation:8;
	bool recovered:1;	/* by the end of those events */
	bool attempt:1;		/* what failed was not yet a connection */
	bool may_be_unmount:1;	/* the in-tree module's trace shows one in the same way */
	bool is_certain:1;	/* a device is an RDMA adapter, or a frame is the innermost */
	bool from_cqe:1;
	bool via_rdma_name:1;	/* see devices_is_rdma_name() */
	u8 adapter;		/* its enum device_kind, if the line is an adapter's */
	u8 syndrome;
	u8 vendor_syndrome;
	u8 opcode;

	/* The texts come last, for sorter.c. */
	char cause[32];
	char peer[64];
	char server[48];	/* whose rail the peer is */
	char procedure[32];
	char detail[64];	/* a device's PCI address, or the peer after a move */
};

static inline void event_set(struct event *event, enum event_kind kind, const char *what)
{
	event->kind = kind;
	event->what = what;
}

static inline void event_set_cannot_connect(struct event *event)
{
	event_set(event, EVENT_LOST, "cannot connect");
	event->attempt = true;
}

static inline void event_set_fault(struct event *event, const char *cause, const char *what)
{
	event_set(event, EVENT_FAULT, what);
	text_copy(event->cause, cause);
}

static inline bool event_is_trouble(const struct event *event)
{
	return event->kind == EVENT_FAULT || event->kind == EVENT_LOST;
}

/* Some causes only say that the other side knows more, or that another rail has failed. */
bool event_has_telling_cause(const struct event *event);
/* Many messages name no peer, and summaries give its address without port or brackets. */
bool event_may_have_peer(const struct event *event, const char *peer);
/* A flush is never a cause. */
void event_set_status(struct event *event, u32 status);

/* These move *@at past what they take, and take nothing unless it is next. */
bool take(const char **at, const char *literal);
bool take_number(const char **at, const char *before, int base, long long *number);
bool take_word(const char **at, char *word, size_t size);
bool take_cause(const char **at, struct event *event);
void take_operation(const char **at, struct event *event);
/* Are @words in @text, in either case, before the next line of the log seems to begin? */
bool mentions(const char *text, const char *words);

#endif
