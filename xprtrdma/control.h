/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRTRDMA_CONTROL_H
#define XPRTRDMA_CONTROL_H

/* While the module's directory in /proc/net exists. */
int xprtrdma_control_register(void);
void xprtrdma_control_unregister(void);

#endif
