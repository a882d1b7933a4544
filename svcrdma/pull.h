/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_PULL_H
#define SVCRDMA_PULL_H

#include "call.h"

void svcrdma_pull_init(struct svcrdma_conn *conn);
void svcrdma_pull_submit(struct svcrdma_call *call);
void svcrdma_pull_taken(struct svcrdma_call *call);

#endif
