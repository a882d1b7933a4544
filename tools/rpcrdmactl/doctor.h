/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the doctor's checks share. A finding is a fault, and makes the exit status 1.
 * A note may be intended. The ids of both are part of the interface.
 */
#ifndef RPCRDMACTL_DOCTOR_H
#define RPCRDMACTL_DOCTOR_H

#include "ports.h"
#include "records.h"
#include "target.h"

#define DOCTOR_MAX_LISTENERS 8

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
	const union address *unreached;	/* a server that could not be reached at all */
};

void doctor_report(struct doctor *doctor, enum gravity gravity, const char *id,
		   struct phrase summary, struct phrase remedy);

/* Gives up on @checks at @deadline. Of what they change, only the document is kept. */
void watchdog_run(struct doctor *doctor, void (*checks)(struct doctor *doctor), int64_t deadline);
/* Says what comes next, and what to do if it never ends. */
void watchdog_step(struct doctor *doctor, const char *step, const char *remedy);
void watchdog_publish(const struct doctor *doctor);

void check_modules(struct doctor *doctor);
void check_exports(struct doctor *doctor);
void check_listeners(struct doctor *doctor);
/* Returns true if it has made a finding. */
bool check_ports(struct doctor *doctor);
void check_counters(struct doctor *doctor);
void check_history(struct doctor *doctor);
/* This one checks the ports too, once it knows whether they matter. */
void check_server(struct doctor *doctor, struct target *target);

#endif
