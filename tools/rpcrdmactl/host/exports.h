/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What this machine exports now, from the table that exportfs(8) keeps.
 */
#ifndef RPCRDMACTL_EXPORTS_H
#define RPCRDMACTL_EXPORTS_H

#include "base/doc.h"

#define EXPORTS_TABLE "var/lib/nfs/etab"

/*
 * Adds a member to @paths for each path that some client may use without Kerberos,
 * but only with secure calls. Returns 0, or an errno. A missing table is empty.
 */
int exports_read_secure(const char *root, struct json_object *paths);

#endif
