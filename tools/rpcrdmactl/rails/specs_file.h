/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RPCRDMACTL_SPECS_FILE_H
#define RPCRDMACTL_SPECS_FILE_H

#include "specs.h"

#define RAILS_FILE "/etc/rpcrdma/rails.conf"

/* Reports every bad line, and exits if there is one. */
struct json_object *specs_read_file(const char *path);

#endif
