/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_TCP_READ_H
#define XPRTRDMA_TCP_READ_H

#include "conn.h"

void xprtrdma_read_available(struct xprtrdma_tcp_conn *conn);

#endif
