/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_CHECKS_H
#define RPCRDMACTL_CHECKS_H

#include "findings.h"

void check_modules(struct doctor *doctor);
void check_module_files(struct doctor *doctor);
void check_mounts(struct doctor *doctor);
void check_exports(struct doctor *doctor);
void check_listeners(struct doctor *doctor);
/* Returns true if it has made a finding. */
bool check_ports(struct doctor *doctor);
void check_connection_limit(struct doctor *doctor);
/* Runs @meanwhile between its two readings. */
void check_counters(struct doctor *doctor, void (*meanwhile)(struct doctor *doctor));
void check_speed(struct doctor *doctor);
void check_history(struct doctor *doctor);
void check_rails(struct doctor *doctor);
/* Both after check_server(), if that can run. */
void check_last_mount(struct doctor *doctor);
void check_tcp(struct doctor *doctor);
/* This one checks the ports too, once it knows whether they matter. */
void check_server(struct doctor *doctor, struct target *target);

#endif
