/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_CONTROL_H
#define SVCRDMA_CONTROL_H

/* While the module's directory in /proc/net exists. */
int svcrdma_control_register(void);
void svcrdma_control_unregister(void);

#endif
