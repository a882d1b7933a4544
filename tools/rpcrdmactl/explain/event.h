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
};

struct event {
	enum event_kind kind;
	enum side side;
	const char *what;	/* a few words for the timeline */
	const char *next_step;	/* for a fault that has no cause by name */
	char cause[32];
	char peer[64];
	char procedure[32];
	enum rpcrdma_operation operation;
	u32 xid;
	u32 qp;
	int error;
	int64_t outage_ms;	/* zero if not stated */
	unsigned int events;	/* that a summary line stands for, and the losses among them */
	unsigned int losses;
	bool recovered;		/* by the end of those events */
	bool attempt;		/* what failed was not yet a connection */
	bool from_cqe;
	u8 syndrome;
	u8 vendor_syndrome;
	u8 opcode;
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

/* A flush is never a cause. */
void event_set_status(struct event *event, u32 status);

/* These move *@at past what they take, and take nothing unless it is next. */
bool take(const char **at, const char *literal);
bool take_number(const char **at, const char *before, int base, long long *number);
bool take_word(const char **at, char *word, size_t size);
bool take_cause(const char **at, struct event *event);
void take_operation(const char **at, struct event *event);

#endif
