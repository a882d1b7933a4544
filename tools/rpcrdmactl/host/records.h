/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The modules' files under /proc/net (Documentation/ABI/procfs-rpcrdma). A line
 * becomes a JSON object with the fields that this release knows, and "side".
 */
#ifndef RPCRDMACTL_RECORDS_H
#define RPCRDMACTL_RECORDS_H

#include "base/doc.h"
#include "causes/causes.h"

#define for_each_side(side) for (enum side side = SIDE_CLIENT; side <= SIDE_SERVER; side++)

/* @relative has no leading slash. The caller frees the path. */
char *records_path(const char *root, const char *relative);
const char *records_module(enum side side);
enum side records_side(struct json_object *record);

/* Appends one side's @file to @list. Returns false if its module is not loaded. */
bool records_read(const char *root, enum side side, const char *file, struct json_object *list);

/* The same for both sides. Returns false if neither is loaded. */
bool records_read_both(const char *root, const char *file, struct json_object *list);

/* Writes to this machine's @file. Returns false, and sets errno, if the module refuses. */
bool records_command(enum side side, const char *file, const char *command);

/* Why there was nothing to read. */
struct phrase records_why_unseen(const char *root);
/* Says that on standard error, and in @doc. */
void records_tell_unseen(const char *root, struct json_object *doc);
bool records_in_tree_loaded(const char *root);

/* Unlike their files, these show in any network namespace. */
bool records_is_loaded(const char *root, enum side side);
bool records_ours_loaded(const char *root);

bool records_exists(const char *root, const char *relative);
/* Escaped. Empty if there is none. */
struct phrase records_first_line(const char *root, const char *relative);
/* The other machine's address: on a client the mount's own, whichever rail is in use. */
struct phrase records_host(struct json_object *record);

/* When the files were read, in seconds since the epoch. For a copy that is when it was made. */
double records_time(const char *root, enum side side);

#endif
