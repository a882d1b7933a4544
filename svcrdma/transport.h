/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_TRANSPORT_H
#define SVCRDMA_TRANSPORT_H

#include <linux/sunrpc/svc_xprt.h>

extern struct svc_xprt_class svcrdma_transport_class;

#endif
