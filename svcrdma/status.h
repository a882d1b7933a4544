/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVCRDMA_STATUS_H
#define SVCRDMA_STATUS_H

#include <linux/seq_file.h>

extern const struct seq_operations svcrdma_status_operations;

#endif
