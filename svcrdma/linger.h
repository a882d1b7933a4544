/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_LINGER_H
#define SVCRDMA_LINGER_H

#include "conn.h"

bool svcrdma_linger_begin(struct svcrdma_conn *conn);
void svcrdma_linger_leave(struct svcrdma_conn *conn);
void svcrdma_linger_stop(void);

#endif
