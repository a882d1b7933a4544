/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_DELEGATE_H
#define SVCRDMA_DELEGATE_H

#include "conn.h"

bool svcrdma_delegate_to_nfsd(struct rpcrdma_poller *poller);
void svcrdma_delegate_start(struct svcrdma_conn *conn);
void svcrdma_delegate_stop(struct svcrdma_conn *conn);

#endif
