/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_LINEAGE_H
#define SVCRDMA_LINEAGE_H

#include "conn.h"

void svcrdma_lineage_take_over(struct svcrdma_conn *conn);
void svcrdma_lineage_leave(struct svcrdma_conn *conn);

#endif
