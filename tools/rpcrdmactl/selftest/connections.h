/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The steps that disturb the server's connections. Each returns whether it has passed.
 */
#ifndef RPCRDMACTL_SELFTEST_CONNECTIONS_H
#define RPCRDMACTL_SELFTEST_CONNECTIONS_H

#include "run.h"

bool connections_check_probe(struct run *run);
bool connections_check_reconnects(struct run *run);
bool connections_check_rails(struct run *run);
/* For the parent: puts back the pin that the last of those may have changed. */
void connections_restore_pin(struct run *run);

#endif
