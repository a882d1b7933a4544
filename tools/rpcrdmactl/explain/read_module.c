// SPDX-License-Identifier: GPL-2.0
/*
 * What the kernel and modprobe say of a module that cannot be loaded, ours or the in-tree one.
 */
#include "causes/machine.h"
#include "readers.h"

static void set_failure(struct event *event, enum machine_fault fault)
{
	event_set_fault(event, machine_causes[fault].name, "the module cannot be loaded");
}

static void set_unnamed_failure(struct event *event, const char *next_step)
{
	event_set(event, EVENT_FAULT, "the module cannot be loaded");
	event->next_step = next_step;
}

static bool is_of_rdma_stack(const char *symbol)
{
	symbol += strspn(symbol, "_");
	return take(&symbol, "ib_") || take(&symbol, "rdma_") || take(&symbol, "backport_") ||
	       take(&symbol, "nvfs_");
}

bool read_load_failure(const struct message *message, struct event *event)
{
	const char *at = message->text;

	if (take(&at, "disagrees about version of symbol ") || take(&at, "Unknown symbol ") ||
	    take(&at, "no symbol version for "))
		set_failure(event, is_of_rdma_stack(at) ? MACHINE_OTHER_STACK : MACHINE_OTHER_KERNEL);
	else if (take(&at, "version magic ") || take(&at, ".gnu.linkonce.this_module "))
		set_failure(event, MACHINE_OTHER_KERNEL);
	else if (take(&at, "exports duplicate symbol "))
		set_unnamed_failure(event, "Another NFS/RDMA module is loaded. Unmount its filesystems, stop nfsd, and remove it with rmmod.");
	return event->kind;
}

/* Such as "'xprtrdma': Invalid argument", "svcrdma not found" or "module ./xprtrdma.ko: ...". */
void read_modprobe_line(const struct message *message, struct event *event)
{
	const char *at = message->text, *folder_end;

	take(&at, "module ");
	at += strspn(at, "'`\" ");
	folder_end = memrchr(at, '/', strcspn(at, " "));
	at = folder_end ? folder_end + 1 : at;
	if (take(&at, "xprtrdma"))
		event->side = SIDE_CLIENT;
	else if (take(&at, "svcrdma"))
		event->side = SIDE_SERVER;
	else if (!take(&at, "rpcrdma"))
		return;
	if (take(&at, ".ko"))
		at += strcspn(at, ": ");
	at += strspn(at, "'\": ");
	if (take(&at, "not found") || strstr(message->marker, "find"))
		set_failure(event, MACHINE_NO_MODULE);
	else if (take(&at, "Key was rejected") || take(&at, "Required key not"))
		set_failure(event, MACHINE_UNSIGNED);
	else if (take(&at, "Exec format error") || take(&at, "Invalid module format"))
		set_failure(event, MACHINE_OTHER_KERNEL);
	else if (!take(&at, "is in use") && !take(&at, "is builtin") && !take(&at, "File exists"))
		set_unnamed_failure(event, "The kernel's log says why: run 'dmesg | rpcrdmactl explain'. With OFED installed, the module is often built for another RDMA stack.");
}
