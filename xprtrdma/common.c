// SPDX-License-Identifier: GPL-2.0
/*
 * This module's copy of the shared code. kbuild lets an object belong to one module only.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "../common/address.c"
#include "../common/buffer.c"
#include "../common/cause.c"
#include "../common/cm_event.c"
#include "../common/event.c"
#include "../common/fault.c"
#include "../common/features.c"
#include "../common/greeting.c"
#include "../common/handshake.c"
#include "../common/history.c"
#include "../common/internals.c"
#include "../common/lineage.c"
#include "../common/log.c"
#include "../common/module.c"
#include "../common/pages.c"
#include "../common/ping.c"
#include "../common/proof.c"
#include "../common/stall.c"
#include "../common/status_list.c"
#include "../common/verbs.c"
#include "../common/wire.c"
