// SPDX-License-Identifier: GPL-2.0
#include "doc.h"

struct json_object *doc_new(void)
{
	return checked(json_object_new_object());
}

struct json_object *doc_new_list(void)
{
	return checked(json_object_new_array());
}

static struct json_object *doc_add(struct json_object *doc, const char *key,
				   struct json_object *value)
{
	return checked(json_object_object_add(doc, key, checked(value)) ? NULL : value);
}

struct json_object *doc_add_object(struct json_object *doc, const char *key)
{
	return doc_add(doc, key, doc_new());
}

struct json_object *doc_add_list(struct json_object *doc, const char *key)
{
	return doc_add(doc, key, doc_new_list());
}

struct json_object *doc_append_object(struct json_object *list)
{
	struct json_object *item = doc_new();

	return checked(json_object_array_add(list, item) ? NULL : item);
}

void doc_set_text(struct json_object *doc, const char *key, const char *text)
{
	if (text && *text)
		doc_add(doc, key, json_object_new_string(text));
}

void doc_set_number(struct json_object *doc, const char *key, int64_t number)
{
	doc_add(doc, key, json_object_new_int64(number));
}

void doc_set_flag(struct json_object *doc, const char *key, bool flag)
{
	doc_add(doc, key, json_object_new_boolean(flag));
}

void doc_set_thousandths(struct json_object *doc, const char *key, int64_t thousandths)
{
	double value = thousandths / 1000.0;
	struct phrase digits = text_format("%.3f", value);

	doc_add(doc, key, json_object_new_double_s(value, digits.text));
}

void doc_set_millionths(struct json_object *doc, const char *key, int64_t millionths)
{
	double value = millionths / 1e6;
	struct phrase digits = text_format("%.6f", value);

	doc_add(doc, key, json_object_new_double_s(value, digits.text));
}

void doc_add_distinct(struct json_object *list, const char *text)
{
	struct json_object *item;

	doc_for_each(item, list)
		if (text_is(json_object_get_string(item), text))
			return;
	json_object_array_add(list, checked(json_object_new_string(text)));
}

struct phrase doc_join(struct json_object *list)
{
	struct phrase joined = {};
	struct json_object *item;

	doc_for_each(item, list)
		text_append(&joined, "%s%s", *joined.text ? "," : "", json_object_get_string(item));
	return joined;
}

struct json_object *doc_get(struct json_object *doc, const char *key)
{
	return json_object_object_get(doc, key);
}

const char *doc_text(struct json_object *doc, const char *key)
{
	return json_object_get_string(doc_get(doc, key));
}

int64_t doc_number(struct json_object *doc, const char *key)
{
	return json_object_get_int64(doc_get(doc, key));
}

double doc_real(struct json_object *doc, const char *key)
{
	return json_object_get_double(doc_get(doc, key));
}

size_t doc_length(struct json_object *doc, const char *key)
{
	return json_object_array_length(doc_get(doc, key));
}

void doc_finish(struct json_object *doc, bool json, void (*in_words)(struct json_object *doc))
{
	if (json)
		puts(json_object_to_json_string_ext(doc, JSON_C_TO_STRING_NOSLASHESCAPE));
	else
		in_words(doc);
	json_object_put(doc);
}
