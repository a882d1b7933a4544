/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_STATUS_H
#define RPCRDMACTL_STATUS_H

#include "base/doc.h"

int status_run(const struct options *options);
/* What waits and why, for a row that has bound calls. */
struct phrase status_waiting(struct json_object *row);
struct phrase status_waiting_for_rdma(struct json_object *row);

/* Of an event too. */
static inline bool status_is_tcp(struct json_object *row)
{
	return text_is(doc_text(row, "protocol"), "tcp");
}

#endif
