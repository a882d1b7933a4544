/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_REPLAY_H
#define SVCRDMA_REPLAY_H

#include "receive.h"

bool svcrdma_replay_begin(struct svcrdma_call *call);
void svcrdma_replay_end(struct svcrdma_call *call);
void svcrdma_replay_forget(struct svcrdma_conn *conn);

#endif
