/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_RDMA_CONNECT_H
#define XPRTRDMA_RDMA_CONNECT_H

#include "conn.h"

extern const struct xprtrdma_protocol xprtrdma_rdma_protocol;

#endif
