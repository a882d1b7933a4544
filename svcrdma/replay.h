/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_REPLAY_H
#define SVCRDMA_REPLAY_H

#include "call.h"

/* In the order of arrival. */
void svcrdma_replay_note(struct svcrdma_call *call);

/* From the thread that has the call. */
bool svcrdma_replay_begin(struct svcrdma_call *call);
u32 svcrdma_replay_copy_reply(struct svcrdma_call *call, void *page);
void svcrdma_replay_keep(struct svcrdma_call *call, const struct xdr_buf *reply);
void svcrdma_replay_end(struct svcrdma_call *call);

void svcrdma_replay_forget(struct svcrdma_conn *conn);

#endif
