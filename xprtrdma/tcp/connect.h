/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_TCP_CONNECT_H
#define XPRTRDMA_TCP_CONNECT_H

#include "conn/conn.h"

extern const struct xprtrdma_protocol xprtrdma_tcp_protocol;

#endif
