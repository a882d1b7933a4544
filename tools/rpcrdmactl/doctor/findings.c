// SPDX-License-Identifier: GPL-2.0
#include "base/child.h"
#include "findings.h"

void doctor_publish(const struct doctor *doctor)
{
	if (doctor->progress)
		child_publish(doctor->progress, doctor->doc);
}

void doctor_report(struct doctor *doctor, enum gravity gravity, const char *id,
		   struct phrase summary, struct phrase remedy)
{
	struct json_object *entry =
		doc_append_object(doc_get(doctor->doc, gravity == FINDING ? "findings" : "notes"));

	doc_set_text(entry, "id", id);
	doc_set_text(entry, "summary", summary.text);
	doc_set_text(entry, "remedy", remedy.text);
	doctor_publish(doctor);
}
