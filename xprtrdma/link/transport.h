/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_LINK_TRANSPORT_H
#define XPRTRDMA_LINK_TRANSPORT_H

#include <linux/sunrpc/xprt.h>

extern struct xprt_class xprtrdma_transport_class;

#endif
