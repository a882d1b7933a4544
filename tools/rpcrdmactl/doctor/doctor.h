/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_DOCTOR_H
#define RPCRDMACTL_DOCTOR_H

#include "base/tool.h"

int doctor_run(const struct options *options);

#endif
