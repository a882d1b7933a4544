/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_PROOF_H
#define SVCRDMA_PROOF_H

#include "conn.h"

int svcrdma_proof_create_workqueue(void);
void svcrdma_proof_destroy_workqueue(void);
void svcrdma_proof_begin(struct svcrdma_conn *conn);
void svcrdma_proof_leave(struct svcrdma_conn *conn);
void svcrdma_proof_check(struct svcrdma_conn *conn, u64 answer);

#endif
