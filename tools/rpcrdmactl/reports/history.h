/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_HISTORY_H
#define RPCRDMACTL_HISTORY_H

#include "base/doc.h"

int history_run(const struct options *options);
/* Such as "READ call, XID 0x1a2b3c4d", for an event of the modules' history. */
struct phrase history_call(struct json_object *event);
struct phrase history_words(struct json_object *event);
struct phrase history_rail(struct json_object *record);

#endif
