/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_ACCEPT_H
#define SVCRDMA_ACCEPT_H

#include "conn.h"

/* For the listener. */
struct svcrdma_accept_queue *svcrdma_accept_create(struct svc_xprt *listener);
bool svcrdma_accept_is_full(const struct svcrdma_accept_queue *queue);
bool svcrdma_accept_owes_answer(struct svcrdma_accept_queue *queue);
void svcrdma_accept_add(struct svcrdma_accept_queue *queue, struct svcrdma_conn *conn);
void svcrdma_accept_admit(struct svcrdma_conn *conn);
struct svcrdma_conn *svcrdma_accept_take(struct svcrdma_accept_queue *queue);
void svcrdma_accept_close(struct svcrdma_accept_queue *queue);
void svcrdma_accept_put(struct svcrdma_accept_queue *queue);

/* For the connection's worker. */
void svcrdma_accept_set_up(struct svcrdma_conn *conn);
void svcrdma_accept_leave(struct svcrdma_conn *conn);

#endif
