/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_RECEIVE_H
#define SVCRDMA_RECEIVE_H

#include "conn.h"

int svcrdma_receive_prealloc(struct svcrdma_conn *conn, u32 count);
void svcrdma_receive_raise_grant(struct svcrdma_conn *conn);

#endif
