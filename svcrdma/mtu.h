/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_MTU_H
#define SVCRDMA_MTU_H

#include "conn.h"

int svcrdma_mtu_start(void);
void svcrdma_mtu_stop(void);
void svcrdma_mtu_check(struct svcrdma_conn *conn);

/* Would a transfer of @length bytes take only packets that our port can carry? */
static inline bool svcrdma_mtu_allows(const struct svcrdma_conn *conn, u32 length)
{
	u32 limit = READ_ONCE(conn->packet_limit);

	return !limit || length <= limit;
}

#endif
