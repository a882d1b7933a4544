/* SPDX-License-Identifier: GPL-2.0 */
/*
 * NFS mounts, as they are and as they were asked for. Reading these touches none of them.
 */
#ifndef RPCRDMACTL_MOUNTS_H
#define RPCRDMACTL_MOUNTS_H

#include "base/doc.h"

#define MOUNTS_ACTUAL	"proc/mounts"
#define MOUNTS_FSTAB	"etc/fstab"
/* mount.nfs keeps the options of its command line there. */
#define MOUNTS_UTAB	"run/mount/utab"

/* Each has "point", "source", and "options" as an object. An option without a value is true. */
struct json_object *mounts_read(const char *root, const char *table);
const char *mount_option(struct json_object *mount, const char *name);
bool mount_is_rdma(struct json_object *mount);

/*
 * Gives a client's row of the status file "mounts", "versions" and "sources". A transport
 * does not know its mounts, so they are those of its server and major version.
 */
void mounts_attach(struct json_object *mounts, struct json_object *row);
bool mount_uses(struct json_object *mount, struct json_object *row);

#endif
