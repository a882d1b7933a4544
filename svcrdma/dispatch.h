/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_DISPATCH_H
#define SVCRDMA_DISPATCH_H

#include <linux/sunrpc/svc_xprt.h>

int svcrdma_dispatch_call(struct svc_rqst *rqstp);
void svcrdma_dispatch_mark_secure(struct svc_rqst *rqstp);
void svcrdma_dispatch_release(struct svc_xprt *xprt, void *context);

#endif
