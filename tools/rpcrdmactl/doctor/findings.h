/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the doctor's checks share. A finding is a fault, and makes the exit status 1.
 * A note may be intended. The ids of both are part of the interface.
 */
#ifndef RPCRDMACTL_FINDINGS_H
#define RPCRDMACTL_FINDINGS_H

#include "host/ports.h"
#include "host/records.h"
#include "net/target.h"

#define DOCTOR_MAX_LISTENERS	8
/* For how long counters, calls and threads are watched. */
#define DOCTOR_WATCH_MS		1500
#define DOCTOR_STUCK_MS		5000
/* Calls that took less in all say nothing: one may be a flush to a hard disk. */
#define DOCTOR_LEAST_SUM_US	250000

enum gravity { NOTE, FINDING };

struct doctor {
	const struct options *options;
	struct target target;		/* if the options name one */
	int64_t deadline;
	int progress;			/* in the watchdog's child, the pipe to its parent */
	struct json_object *doc;
	struct json_object *status;	/* both modules' records */
	struct json_object *history;
	bool loaded[SIDE_SERVER + 1];
	struct ports ports;
	unsigned int listeners[DOCTOR_MAX_LISTENERS + 1];	/* local RDMA ports, then zero */
	bool rdma_answers;		/* at the target */
	const union address *unreached;	/* a server that could not be reached at all */
};

void doctor_report(struct doctor *doctor, enum gravity gravity, const char *id,
		   struct phrase summary, struct phrase remedy);
/* In the watchdog's child, sends the document so far to its parent. */
void doctor_publish(const struct doctor *doctor);

#endif
