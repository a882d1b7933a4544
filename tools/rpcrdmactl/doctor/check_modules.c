// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's checks of which modules are loaded, and of whether ours could be. It loads none.
 */
#include <stdlib.h>

#include "base/program.h"
#include "causes/machine.h"
#include "checks.h"

#define DESCRIPTION "RPC-over-RDMA"

static void report_empty(struct doctor *doctor, struct phrase summary)
{
	doctor_report(doctor, FINDING, "empty-module", summary,
		      text_format("Unload it, install our modules for this kernel, and run 'depmod'. Their rule in depmod.d then prefers ours; see install.md."));
}

void check_modules(struct doctor *doctor)
{
	bool unseen = !doctor->loaded[SIDE_CLIENT] && !doctor->loaded[SIDE_SERVER];

	for_each_side(side)
		if (!doctor->loaded[side] && !records_is_loaded(doctor->options->root, side) &&
		    records_exists(doctor->options->root,
				   text_format("sys/module/%s", records_module(side)).text))
			report_empty(doctor, text_format("The %s that is loaded is not ours, but an empty one of that name, as OFED has.",
							 records_module(side)));
	if (records_in_tree_loaded(doctor->options->root))
		doctor_report(doctor, FINDING, "in-tree-module",
			      text_format("The in-tree rpcrdma module is loaded in place of xprtrdma and svcrdma."),
			      text_format("Unmount NFS/RDMA filesystems, stop nfsd, run 'rmmod rpcrdma', and load xprtrdma or svcrdma before mounting or starting nfsd again. If nfsd has NFS/RDMA clients, reboot instead."));
	else if (unseen && records_ours_loaded(doctor->options->root))
		doctor_report(doctor, NOTE, "other-namespace",
			      text_format("The modules' connections and history cannot be checked from this network namespace."),
			      text_format("Run the doctor in the initial one too, as with 'nsenter -t 1 -n' on the host."));
	else if (unseen)
		doctor_report(doctor, NOTE, "not-loaded",
			      text_format("Neither xprtrdma nor svcrdma is loaded."),
			      text_format("Load xprtrdma before mounting, and svcrdma before starting nfsd."));
}

/* The two words of each line that modprobe prints, as an object from the second to the first. */
static struct json_object *ask_modprobe(const char *option, const char *module)
{
	struct json_object *lines = doc_new();
	char line[1024], first[32], second[512];
	struct program modprobe;

	if (!program_start(&modprobe, (const char *[]){ "modprobe", option, module, NULL }, NULL))
		return lines;
	while (fgets(line, sizeof(line), modprobe.output))
		if (sscanf(line, "%31s %511s", first, second) == 2)
			doc_set_text(lines, second, first);
	program_finish(&modprobe);
	return lines;
}

static const char *find_file(struct json_object *plan, const char *module)
{
	const struct lh_entry *step;

	doc_for_each_member(step, plan)
		if (strstr(member_key(step), text_format("/%s.ko", module).text))
			return member_key(step);
	return NULL;
}

/* A symbol of @provider whose version is not the one that @file was built for. */
static struct phrase find_mismatch(const char *file, const char *provider)
{
	struct json_object *wanted = ask_modprobe("--show-modversions", file);
	struct json_object *offered = ask_modprobe("--show-exports", provider);
	const struct lh_entry *symbol;
	struct phrase found = {};

	doc_for_each_member(symbol, wanted)
		if (!*found.text && doc_get(offered, member_key(symbol)) &&
		    !text_is(doc_text(offered, member_key(symbol)), doc_text(wanted, member_key(symbol))))
			found = text_escape(member_key(symbol));
	json_object_put(wanted);
	json_object_put(offered);
	return found;
}

static struct phrase read_field(const char *file, const char *field)
{
	return program_ask((const char *[]){ "modinfo", "--field", field, file, NULL });
}

static bool wants_signature(void)
{
	struct phrase lockdown = records_first_line("", "sys/kernel/security/lockdown");

	return text_is(records_first_line("", "sys/module/module/parameters/sig_enforce").text, "Y") ||
	       (*lockdown.text && !strstr(lockdown.text, "[none]"));
}

static void report_unloadable(struct doctor *doctor, enum machine_fault fault, struct phrase what)
{
	doctor_report(doctor, FINDING, "cannot-load",
		      text_format("%s cannot be loaded: %s.", what.text, machine_causes[fault].words),
		      text_format("%s", machine_causes[fault].next_step));
}

static void check_file(struct doctor *doctor, const char *file, const char *core)
{
	struct phrase name = text_escape(file), symbol = {}, signer = read_field(file, "signer");

	if (!strstr(read_field(file, "description").text, DESCRIPTION)) {
		report_empty(doctor, text_format("modprobe would load %s, which is not ours, but an empty module of that name, as OFED has.",
						 name.text));
		return;
	}
	if (core)
		symbol = find_mismatch(file, core);
	if (*symbol.text)
		report_unloadable(doctor, MACHINE_OTHER_STACK,
				  text_format("%s disagrees with %s about %s, and", name.text,
					      text_escape(core).text, symbol.text));
	else if (wants_signature() && !*signer.text)
		report_unloadable(doctor, MACHINE_UNSIGNED, name);
}

/* With a SERVER this is a client, and with only a port it is a server. */
void check_module_files(struct doctor *doctor)
{
	const struct options *options = doctor->options;

	if (*options->root || records_in_tree_loaded(""))
		return;
	for_each_side(side) {
		bool is_needed = options->operand ? side == SIDE_CLIENT :
						    options->port && side == SIDE_SERVER;
		const char *module = records_module(side), *file;
		struct json_object *plan;

		if (records_exists("", text_format("sys/module/%s", module).text) ||
		    (!is_needed && (options->operand || records_ours_loaded(""))))
			continue;
		plan = ask_modprobe("--show-depends", module);
		file = find_file(plan, module);
		if (file)
			check_file(doctor, file, find_file(plan, "ib_core"));
		else if (is_needed)
			report_unloadable(doctor, MACHINE_NO_MODULE, text_format("%s", module));
		json_object_put(plan);
	}
}
