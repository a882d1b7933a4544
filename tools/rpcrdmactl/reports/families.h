/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A document of metric families, and the Prometheus text format for it.
 */
#ifndef RPCRDMACTL_FAMILIES_H
#define RPCRDMACTL_FAMILIES_H

#include "base/doc.h"
#include "causes/causes.h"

/* Both return its list of samples. It is a counter if its name says so, and else a gauge. */
struct json_object *add_family(struct json_object *doc, const char *name, const char *help);
struct json_object *add_histogram_family(struct json_object *doc, const char *name, const char *help);
/* @label may be NULL. The caller sets its "value". */
struct json_object *add_sample(struct json_object *samples, enum side side, const char *label,
			       const char *value);
void add_label(struct json_object *sample, const char *label, const char *value);
void print_families(struct json_object *doc);

#endif
