/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_LISTENER_H
#define SVCRDMA_LISTENER_H

#include <linux/sunrpc/svc_xprt.h>

struct svc_xprt *svcrdma_listener_create(struct svc_xprt_class *class, struct svc_serv *serv,
					 struct net *net, struct sockaddr *address, int length);
struct svc_xprt *svcrdma_listener_accept(struct svc_xprt *xprt);
void svcrdma_listener_detach(struct svc_xprt *xprt);
void svcrdma_listener_free(struct svc_xprt *xprt);

/* /proc/net/svcrdma/listeners */
int svcrdma_listener_register(void);
void svcrdma_listener_unregister(void);

#endif
