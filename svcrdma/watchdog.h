/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_WATCHDOG_H
#define SVCRDMA_WATCHDOG_H

#include "conn.h"

int svcrdma_watchdog_create_workqueue(void);
void svcrdma_watchdog_destroy_workqueue(void);

void svcrdma_watchdog_init(struct svcrdma_conn *conn, void (*post_probe)(struct svcrdma_conn *));
void svcrdma_watchdog_arm(struct svcrdma_conn *conn);
void svcrdma_watchdog_stop(struct svcrdma_conn *conn);

#endif
