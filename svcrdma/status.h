/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_STATUS_H
#define SVCRDMA_STATUS_H

#include "conn.h"

extern const struct seq_operations svcrdma_status_operations;

void svcrdma_status_add(struct svcrdma_conn *conn);
void svcrdma_status_remove(struct svcrdma_conn *conn);
void svcrdma_status_for_each(void (*visit)(struct svcrdma_conn *conn));

#endif
