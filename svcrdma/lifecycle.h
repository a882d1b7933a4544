/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_LIFECYCLE_H
#define SVCRDMA_LIFECYCLE_H

#include "conn.h"

struct svcrdma_conn *svcrdma_lifecycle_create(struct rdma_cm_id *id,
					      const struct rdma_conn_param *request,
					      const struct svc_xprt *listener);
bool svcrdma_lifecycle_attach(struct svcrdma_conn *conn, struct svc_xprt *listener);
void svcrdma_lifecycle_detach(struct svcrdma_conn *conn);

#endif
