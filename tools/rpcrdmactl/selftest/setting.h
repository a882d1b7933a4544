/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a self-test runs on: the software, the adapters and the mount.
 */
#ifndef RPCRDMACTL_SELFTEST_SETTING_H
#define RPCRDMACTL_SELFTEST_SETTING_H

#include "run.h"

void setting_add_software(struct json_object *doc);
/* These two can hang. */
void setting_add_adapters(struct json_object *doc);
/* Returns an empty phrase, or why the directory cannot be tested. */
struct phrase setting_add_mount(struct run *run);

#endif
