// SPDX-License-Identifier: GPL-2.0
/*
 * The doctor's check for error counters that rise while it watches.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/deadline.h"
#include "checks.h"

/* A working fabric drops a packet now and then. */
#define TOLERATED_DROPS 4

/* Flush counters are not here, as every unmount raises them. */
static const struct group {
	const char *directory;
	const char *names;
	unsigned int tolerated;
} groups[] = {
	{ "counters", "symbol_error link_error_recovery link_downed port_rcv_errors", 0 },
	{ "counters", "port_rcv_remote_physical_errors local_link_integrity_errors", 0 },
	{ "counters", "port_xmit_constraint_errors port_rcv_constraint_errors", 0 },
	{ "counters", "excessive_buffer_overrun_errors", 0 },
	{ "counters", "port_xmit_discards", TOLERATED_DROPS },
	/* mlx5 */
	{ "hw_counters", "out_of_buffer rnr_nak_retry_err resp_local_length_error", 0 },
	{ "hw_counters", "req_remote_invalid_request req_remote_access_errors", 0 },
	{ "hw_counters", "resp_remote_access_errors rx_icrc_encapsulated", 0 },
	{ "hw_counters", "req_transport_retries_exceeded req_rnr_retries_exceeded", 0 },
	{ "hw_counters", "out_of_sequence packet_seq_err implied_nak_seq_err", TOLERATED_DROPS },
	{ "hw_counters", "local_ack_timeout_err", TOLERATED_DROPS },
	/* irdma */
	{ "hw_counters", "ip4InTruncatedPkts ip6InTruncatedPkts rxVlanErrors", 0 },
	{ "hw_counters", "tcpInOptErrors tcpInProtoErrors", 0 },
	{ "hw_counters", "ip4InDiscards ip6InDiscards tcpRetransSegs", TOLERATED_DROPS },
	/* bnxt_re */
	{ "hw_counters", "tx_roce_errors rx_roce_errors max_retry_exceeded unrecoverable_err", 0 },
	{ "hw_counters", "bad_resp_err local_qp_op_err local_protection_err mem_mgmt_op_err", 0 },
	{ "hw_counters", "remote_invalid_req_err remote_access_err remote_op_err", 0 },
	{ "hw_counters", "res_length_mismatch res_exceeds_wqe rnr_naks_rcvd", 0 },
	{ "hw_counters", "res_rx_invalid_rkey res_tx_invalid_rkey", 0 },
	{ "hw_counters", "res_rx_pci_err res_tx_pci_err", 0 },
	{ "hw_counters", "tx_roce_discards rx_roce_discards oos_drop_count", TOLERATED_DROPS },
	{ "hw_counters", "seq_err_naks_rcvd to_retransmits", TOLERATED_DROPS },
	/* rxe */
	{ "hw_counters", "retry_exceeded_err retry_rnr_exceeded_err send_err link_downed", 0 },
	{ "hw_counters", "rcvd_rnr_err send_rnr_err", 0 },
	{ "hw_counters", "out_of_seq_request rcvd_seq_err", TOLERATED_DROPS },
};

/* Keeps the port's counters in @readings, and names those that have risen since the last time. */
static struct phrase sample(const struct port *port, struct json_object *readings)
{
	struct phrase risen = {};

	for (const struct group *group = groups; group < groups + ARRAY_SIZE(groups); group++) {
		struct phrase names = text_format("%s", group->names);
		char *rest = names.text, *name;

		while ((name = strsep(&rest, " "))) {
			struct phrase file = text_format("%s/%s", group->directory, name);
			struct phrase reading = port_attribute(port, file.text);
			unsigned long long before = doc_number(readings, file.text), now;
			char *end;

			now = strtoull(reading.text, &end, 10);
			if (end == reading.text)
				continue;
			if (doc_get(readings, file.text) && now > before &&
			    now - before > group->tolerated)
				text_append(&risen, "%s%s +%llu", *risen.text ? ", " : "", name,
					    now - before);
			doc_set_number(readings, file.text, now);
		}
	}
	return risen;
}

void check_counters(struct doctor *doctor, void (*meanwhile)(struct doctor *doctor))
{
	struct json_object *readings = doc_new();
	int counters = 0;
	int64_t end;

	for_each_port(port, &doctor->ports) {
		sample(port, doc_add_object(readings, port->directory));
		counters += json_object_object_length(doc_get(readings, port->directory));
	}
	end = deadline_in(DOCTOR_WATCH_MS);
	meanwhile(doctor);
	if (counters)
		usleep(deadline_left_ms(end) * 1000);
	for_each_port(port, &doctor->ports) {
		struct phrase risen = sample(port, doc_get(readings, port->directory));

		if (*risen.text)
			doctor_report(doctor, FINDING, "error-counters",
				      text_format("Error counters of %s are rising: %s.",
						  port_name(port).text, risen.text),
				      text_format("For link and symbol errors, check the cable. For sequence errors, discards and retries, check congestion, flow control and MTUs along the path. For the rest, see 'rpcrdmactl history'."));
	}
	json_object_put(readings);
}
