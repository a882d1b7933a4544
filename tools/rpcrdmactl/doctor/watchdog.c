// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the doctor on time when the kernel is not. Reading nfsd's port list takes
 * its mutex, and a driver may wait for its firmware; no signal ends either wait.
 * So such checks run in a child.
 */
#include "base/child.h"
#include "watchdog.h"

struct watched {
	struct doctor *doctor;
	void (*checks)(struct doctor *doctor);
};

void watchdog_step(struct doctor *doctor, const char *step, const char *remedy)
{
	struct json_object *running = doc_add_object(doctor->doc, "running");

	doc_set_text(running, "step", step);
	doc_set_text(running, "remedy", remedy);
	doctor_publish(doctor);
}

static void run_checks(void *context, int channel)
{
	struct watched *watched = context;

	watched->doctor->progress = channel;
	watched->checks(watched->doctor);
	json_object_object_del(watched->doctor->doc, "running");
}

void watchdog_run(struct doctor *doctor, void (*checks)(struct doctor *doctor), int64_t deadline)
{
	struct json_object *running;
	struct watched watched = { doctor, checks };

	watchdog_step(doctor, "starting its checks", "Check this machine's load and free memory.");
	child_run(&(struct child){ &doctor->doc, run_checks, NULL, &watched }, deadline);

	running = doc_get(doctor->doc, "running");
	if (running)
		doctor_report(doctor, FINDING, "unfinished",
			      text_format("The doctor got no further than %s.",
					  doc_text(running, "step")),
			      text_format("%s", doc_text(running, "remedy")));
	json_object_object_del(doctor->doc, "running");
}
