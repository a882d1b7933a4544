/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one message of a log or trace says, and the readers that find that out.
 * A reader gets the text after the marker that announced the message: printable
 * ASCII with single spaces. It may run on into whatever followed the message.
 */
#ifndef RPCRDMACTL_CLUE_H
#define RPCRDMACTL_CLUE_H

#include "causes.h"

enum clue_kind {
	CLUE_NONE,
	CLUE_FAULT,		/* something failed, and the connection may have survived */
	CLUE_LOST,		/* there is no connection, and one is wanted */
	CLUE_CONNECTED,
	CLUE_CLOSED,		/* in good order */
	CLUE_FLUSH,		/* from our modules, which also say how the connection ended */
	CLUE_REMARK,
};

struct clue {
	enum clue_kind kind;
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

/* What the lines before an mlx5 hex dump have said of it. */
enum dump_kind { DUMP_UNANNOUNCED, DUMP_OF_RDMA, DUMP_OF_ETHERNET };

struct message {
	const char *text;
	enum side side;
	enum dump_kind *dump;
};

void read_log_line(const struct message *message, struct clue *clue);
void read_old_line(const struct message *message, struct clue *clue);
void read_nfs_line(const struct message *message, struct clue *clue);
void read_transport_event(const struct message *message, struct clue *clue);
void read_accept_event(const struct message *message, struct clue *clue);
void read_cm_event(const struct message *message, struct clue *clue);
void read_cqe_status(const struct message *message, struct clue *clue);
void read_cqe_heading(const struct message *message, struct clue *clue);
void read_ethernet_heading(const struct message *message, struct clue *clue);
void read_cqe_row(const struct message *message, struct clue *clue);

static inline void clue_set(struct clue *clue, enum clue_kind kind, const char *what)
{
	clue->kind = kind;
	clue->what = what;
}

static inline void clue_set_cannot_connect(struct clue *clue)
{
	clue_set(clue, CLUE_LOST, "cannot connect");
	clue->attempt = true;
}

/* A flush is never a cause. */
void clue_set_status(struct clue *clue, u32 status);

/* These move *@at past what they take, and take nothing unless it is next. */
bool take(const char **at, const char *literal);
bool take_number(const char **at, const char *before, int base, long long *number);
bool take_word(const char **at, char *word, size_t size);
bool take_cause(const char **at, struct clue *clue);
void take_operation(const char **at, struct clue *clue);

#endif
