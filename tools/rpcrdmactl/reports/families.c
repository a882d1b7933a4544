// SPDX-License-Identifier: GPL-2.0
#include "families.h"

static struct json_object *add_typed(struct json_object *doc, const char *name, const char *type,
				     const char *help)
{
	struct json_object *family = doc_append_object(doc_get(doc, "metrics"));

	doc_set_text(family, "name", text_format("rpcrdma_%s", name).text);
	doc_set_text(family, "type", type);
	doc_set_text(family, "help", help);
	return doc_add_list(family, "samples");
}

struct json_object *add_family(struct json_object *doc, const char *name, const char *help)
{
	return add_typed(doc, name, strstr(name, "_total") ? "counter" : "gauge", help);
}

struct json_object *add_histogram_family(struct json_object *doc, const char *name, const char *help)
{
	return add_typed(doc, name, "histogram", help);
}

void add_label(struct json_object *sample, const char *label, const char *value)
{
	doc_set_text(doc_get(sample, "labels"), label, value);
}

struct json_object *add_sample(struct json_object *samples, enum side side, const char *label,
			       const char *value)
{
	struct json_object *sample = doc_append_object(samples);

	doc_add_object(sample, "labels");
	add_label(sample, "side", side_name(side));
	add_label(sample, label, value);
	return sample;
}

static void print_sample(const char *name, struct json_object *sample)
{
	const struct lh_entry *label;
	char separator = '{';

	printf("%s%s", name, doc_text_or(sample, "suffix", ""));
	doc_for_each_member(label, doc_get(sample, "labels")) {
		printf("%c%s=\"", separator, member_key(label));
		for (const char *at = json_object_get_string(member_value(label)); *at; at++)
			printf("%s%c", strchr("\"\\", *at) ? "\\" : "", *at);
		putchar('"');
		separator = ',';
	}
	printf("} %s\n", doc_text(sample, "value"));
}

void print_families(struct json_object *doc)
{
	struct json_object *family, *sample;

	doc_for_each(family, doc_get(doc, "metrics")) {
		const char *name = doc_text(family, "name");

		if (!doc_length(family, "samples"))
			continue;
		printf("# HELP %s %s\n", name, doc_text(family, "help"));
		printf("# TYPE %s %s\n", name, doc_text(family, "type"));
		doc_for_each(sample, doc_get(family, "samples"))
			print_sample(name, sample);
	}
}
