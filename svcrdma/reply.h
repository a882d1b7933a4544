/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_REPLY_H
#define SVCRDMA_REPLY_H

#include "call.h"

void svcrdma_reply_send_grant_notice(struct svcrdma_conn *conn);
int svcrdma_reply_note_payload(struct svc_rqst *rqstp, unsigned int offset, unsigned int length);
bool svcrdma_reply_repeat(struct svcrdma_call *call);
int svcrdma_reply_send(struct svc_rqst *rqstp);
u32 svcrdma_reply_count_unfinished(const struct svcrdma_conn *conn);
void svcrdma_reply_free_all(struct svcrdma_conn *conn);

/* Until the connection is shut. A failure comes back as a fault. */
int svcrdma_reply_prealloc(struct svcrdma_conn *conn);
void svcrdma_reply_trim(struct svcrdma_conn *conn);
void svcrdma_reply_refuse(struct svcrdma_call *call, enum rpcrdma_error error);
void svcrdma_reply_send_drain_notice(struct svcrdma_conn *conn);
void svcrdma_reply_send_callback(struct svcrdma_conn *conn, u32 xid, const struct xdr_buf *message);

#endif
