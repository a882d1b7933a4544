// SPDX-License-Identifier: GPL-2.0
/*
 * rpcrdmactl doctor: runs the checks and shows what they found.
 */
#include <stdlib.h>

#include "base/deadline.h"
#include "host/exports.h"
#include "host/usage.h"
#include "checks.h"
#include "doctor.h"
#include "watchdog.h"

/* The promise is 15 s. The rest is for starting up and tearing down on a slow machine. */
#define BUDGET_MS	12000
#define WATCHDOG_MS	13000

static const char ask_driver[] =
	"Read the kernel log for hung tasks, and for messages from the adapter's driver.";

static void print_entries(struct json_object *list, const char *title)
{
	struct json_object *entry;

	doc_for_each(entry, list)
		printf("%s [%s]: %s\n    %s\n", title, doc_text(entry, "id"),
		       doc_text(entry, "summary"), doc_text(entry, "remedy"));
}

static void print_report(struct json_object *doc)
{
	print_entries(doc_get(doc, "findings"), "Problem");
	print_entries(doc_get(doc, "notes"), "Note");
	if (!doc_number(doc, "healthy"))
		return;
	if (doc_get(doc, "server"))
		printf("No problem found. %s answers small and full-sized calls.\n",
		       doc_text(doc, "server"));
	else
		puts("No problem found on this machine. To test a path, name the server.");
}

static void run_checks_that_may_block(struct doctor *doctor)
{
	watchdog_step(doctor, "reading /" EXPORTS_TABLE, "Check the filesystem that holds it.");
	check_exports(doctor);

	watchdog_step(doctor, "asking modprobe and reading the tables of mounts",
		      "Check the filesystems that hold /lib/modules and /etc.");
	check_module_files(doctor);
	check_mounts(doctor);

	watchdog_step(doctor, "reading the RDMA ports and their counters", ask_driver);
	doctor->ports = ports_read(doctor->options->root);
	/* Before our own calls can raise any. */
	check_counters(doctor, check_speed);

	watchdog_step(doctor, "reading /proc/fs/nfsd/portlist",
		      "nfsd holds its lock, as when it is being stopped while a thread is blocked. Look for nfsd threads in state D, and at the exported disks.");
	check_listeners(doctor);

	watchdog_step(doctor, "reading the RDMA ports", ask_driver);
	if (doctor->options->operand && doctor->ports.count) {
		watchdog_step(doctor, "testing the way to the server", ask_driver);
		check_server(doctor, &doctor->target);
		check_last_mount(doctor);
	} else {
		check_ports(doctor);
	}
	ports_free(&doctor->ports);

	watchdog_step(doctor, "trying TCP", "Check the name service.");
	check_tcp(doctor);
}

/* The watchdog's child could not say what is wrong with a copy. */
static void refuse_bad_stats(const char *root)
{
	struct snapshot snapshot;

	if (!*root)
		return;
	for_each_side(side) {
		snapshot_take(&snapshot, root, side);
		snapshot_free(&snapshot);
	}
}

int doctor_run(const struct options *options)
{
	struct doctor doctor = { .options = options, .deadline = deadline_in(BUDGET_MS) };
	int64_t limit = deadline_in(WATCHDOG_MS);
	bool healthy;
	char *path;

	if (options->operand && *options->root)
		fail(EXIT_USAGE, "a SERVER cannot be tested from the copy in --root");
	if (options->from && !options->operand)
		fail(EXIT_USAGE, "--from needs a SERVER");
	if (options->operand)
		target_parse(&doctor.target, options);
	/* modprobe and nfsconf are not on an ordinary user's path. */
	if (asprintf(&path, "PATH=%s:/usr/sbin:/sbin", getenv("PATH") ?: "/usr/bin") > 0)
		putenv(path);
	doctor.doc = doc_new();
	doc_add_list(doctor.doc, "findings");
	doc_add_list(doctor.doc, "notes");
	doctor.status = doc_new_list();
	doctor.history = doc_new_list();
	for_each_side(side)
		doctor.loaded[side] = records_read(options->root, side, "status", doctor.status);
	records_read_both(options->root, "history", doctor.history);

	check_modules(&doctor);
	refuse_bad_stats(options->root);
	watchdog_run(&doctor, run_checks_that_may_block, limit);
	check_connection_limit(&doctor);
	check_history(&doctor);
	check_rails(&doctor);

	healthy = !doc_length(doctor.doc, "findings");
	doc_set_flag(doctor.doc, "healthy", healthy);
	doc_finish(doctor.doc, options->json, print_report);
	json_object_put(doctor.status);
	json_object_put(doctor.history);
	return healthy ? EXIT_HEALTHY : EXIT_PROBLEM;
}
