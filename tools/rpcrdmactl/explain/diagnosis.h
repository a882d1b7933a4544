/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_DIAGNOSIS_H
#define RPCRDMACTL_DIAGNOSIS_H

#include "base/doc.h"
#include "timeline.h"

struct json_object *diagnosis_of(const struct timeline *timeline);
void diagnosis_print(struct json_object *diagnosis);

#endif
