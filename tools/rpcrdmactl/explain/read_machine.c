// SPDX-License-Identifier: GPL-2.0
/*
 * Faults of adapters, of the IOMMU and of the kernel itself. relevance.c decides which are ours.
 */
#include <ctype.h>

#include "causes/machine.h"
#include "readers.h"

#define ADDRESS_SIZE	sizeof("3b:00.0")
#define DOMAIN_LENGTH	strlen("0000:")

static const struct {
	const char *words;
	bool is_of_rdma;	/* whichever driver has the device */
} failures[] = {
	{ "fatal error", false },		/* several drivers */
	{ "severity=Uncorrect", false },	/* PCIe */
	{ "health compromised", false },	/* mlx5 */
	{ "handling bad device", false },
	{ "health recovery failed", false },
	{ "timeout. Will cause a leak", false },
	{ "PCI slot is unavailable", false },
	{ "pci_err_detected", false },
	{ "Health issue observed", false },
	{ "firmware internal error", false },
	{ "device is in internal error", false },
	{ "internal error detected", false },	/* mlx4 */
	{ "device is going to be reset", false },
	{ "go bit not cleared", false },
	{ "catastrophic error detected", false },	/* mthca */
	{ "critical PE Error", true },		/* irdma */
	{ "Requesting a reset", true },
	{ "FW STALL", true },			/* bnxt_re and bnxt_en */
	{ "firmware fatal condition", false },
	{ "firmware reset event", false },
	{ "Firmware reports adapter error", false },	/* cxgb4 */
	{ "Starting a recovery process", false },	/* qede */
	{ "freeze mode", false },		/* hfi1 */
};

/* The name that @text ends with, apart from spaces. */
static struct phrase last_name(const char *text)
{
	const char *end = text + strlen(text), *start;
	struct phrase name;

	while (end > text && end[-1] == ' ')
		end--;
	start = end;
	while (start > text && (isalnum(start[-1]) || strchr("_-", start[-1])))
		start--;
	text_copy_sized(name.text, end - start + 1, start);
	return name;
}

static void set_device(struct event *event, enum machine_fault fault, const char *what,
		       const char *address)
{
	event_set_fault(event, machine_causes[fault].name, what);
	event->kind = EVENT_DEVICE;
	text_copy_sized(event->detail, ADDRESS_SIZE, address);
}

/* The marker is the PCI domain that most machines have, or else mlx5's name. */
void read_device_line(const struct message *message, struct event *event)
{
	bool has_domain = *message->marker != ' ';
	const char *at = message->text + (has_domain ? strnlen(message->text, DOMAIN_LENGTH) : 0);
	int index = devices_index(at);
	enum device_kind kind;

	if (index < 0)
		return;
	kind = devices_kind_of_driver(last_name(has_domain ? message->marker : message->before).text);
	/* Any word can come before an address. A driver's name has a colon after that. */
	if (kind != DEVICE_OTHER || at[ADDRESS_SIZE - 1] == ':')
		devices_note(&message->context->devices, index, kind);
	if (kind <= DEVICE_OTHER)
		return;
	event->adapter = kind;
	text_copy_sized(event->detail, ADDRESS_SIZE, at);
	for (size_t i = 0; i < ARRAY_SIZE(failures); i++) {
		if (!mentions(at, failures[i].words))
			continue;
		set_device(event, MACHINE_ADAPTER, "the driver reports a failure", at);
		event->is_certain |= kind == DEVICE_RDMA || failures[i].is_of_rdma;
	}
}

/* AMD's names the device, unless that has a driver, whose name and address then come before. */
static const char *find_amd_address(const struct message *message)
{
	const char *at = message->text, *last = "";

	if (take(&at, "device="))
		return devices_index(at) < 0 ? at + strnlen(at, DOMAIN_LENGTH) : at;
	for (at = message->before; *at; at++)
		if (devices_index(at) >= 0 && at[ADDRESS_SIZE - 1] == ':')
			last = at;
	return last;
}

void read_iommu_line(const struct message *message, struct event *event)
{
	const char *at = strstr(message->marker, "IO_PAGE_FAULT") ? find_amd_address(message) :
								    message->text;

	take(&at, "0x");
	if (devices_index(at) >= 0)
		set_device(event, MACHINE_IOMMU, "the IOMMU reports", at);
}

void read_report_heading(const struct message *message, struct event *event)
{
	const char *at = message->marker, *before = message->before;

	if (take(&at, "---[ end") || take(&at, "</TASK>")) {
		event_set(event, EVENT_REPORT, NULL);
	} else if (take(&at, "INFO: task")) {
		event_set(event, EVENT_REPORT, "a task is blocked in the transport");
		event->next_step = "Run 'rpcrdmactl doctor' on that machine, and report it with the whole stack trace.";
	} else if (take(&at, "WARNING")) {
		event_set_fault(event, machine_causes[MACHINE_WARNING].name, "the kernel warns");
		event->kind = EVENT_REPORT;
	} else if (!*before || !isupper(before[strlen(before) - 1])) {	/* as in DEBUG */
		event_set_fault(event, machine_causes[MACHINE_CRASH].name, "the kernel fails");
		event->kind = EVENT_REPORT;
	}
}

/* Before the module's name stands "function+0x61/0x3a0", and before that "?" if it is stale. */
void read_frame(const struct message *message, struct event *event)
{
	const char *before = message->before, *at = strrchr(before, '+'), *start = at;
	long long number;

	if (!at || !take_number(&at, "+0x", 16, &number) || !take_number(&at, "/0x", 16, &number) ||
	    !text_is(at, " "))
		return;
	while (start > before && (isalnum(start[-1]) || strchr("_.", start[-1])))
		start--;
	if (start - before >= 2 && start[-2] == '?')
		return;
	event_set_fault(event, machine_causes[MACHINE_CRASH].name, "the kernel fails");
	event->kind = EVENT_FRAME;
	event->is_certain = start - before >= 5 &&
			    (!strncmp(start - 5, "0010:", 5) || !strncmp(start - 5, "pc : ", 5));
}
