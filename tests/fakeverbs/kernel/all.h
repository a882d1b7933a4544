/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel, as far as the modules use it. The Makefile puts this ahead of every source. */
#include "base.h"
#include "list.h"
#include "hash.h"
#include "work.h"
#include "memory.h"
#include "inert.h"
#include "sunrpc.h"
#include "nfs.h"
#include "rdma.h"
