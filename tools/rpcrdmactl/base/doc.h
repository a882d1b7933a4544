/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A subcommand gathers its result in a JSON document, and then prints either
 * that or words made from it. So the two forms cannot disagree.
 */
#ifndef RPCRDMACTL_DOC_H
#define RPCRDMACTL_DOC_H

#include <json-c/json.h>

#include "text.h"

struct json_object *doc_new(void);
struct json_object *doc_new_list(void);
struct json_object *doc_add_object(struct json_object *doc, const char *key);
struct json_object *doc_add_list(struct json_object *doc, const char *key);
struct json_object *doc_append_object(struct json_object *list);

/* A text that is NULL or empty is left out. */
void doc_set_text(struct json_object *doc, const char *key, const char *text);
void doc_set_number(struct json_object *doc, const char *key, int64_t number);
void doc_set_flag(struct json_object *doc, const char *key, bool flag);
void doc_set_thousandths(struct json_object *doc, const char *key, int64_t thousandths);
void doc_set_millionths(struct json_object *doc, const char *key, int64_t millionths);
/* Adds @text to a list, unless that has it. */
void doc_add_distinct(struct json_object *list, const char *text);
/* A list's texts, with commas between them. */
struct phrase doc_join(struct json_object *list);

/* A missing member reads as NULL or zero. */
struct json_object *doc_get(struct json_object *doc, const char *key);
const char *doc_text(struct json_object *doc, const char *key);
int64_t doc_number(struct json_object *doc, const char *key);
double doc_real(struct json_object *doc, const char *key);
size_t doc_length(struct json_object *doc, const char *key);

/* Prints @doc as one line of JSON or through @in_words, and frees it. */
void doc_finish(struct json_object *doc, bool json, void (*in_words)(struct json_object *doc));

static inline const char *doc_text_or(struct json_object *doc, const char *key, const char *absent)
{
	return doc_text(doc, key) ?: absent;
}

static inline const char *member_key(const struct lh_entry *member)
{
	return lh_entry_k(member);
}

static inline struct json_object *member_value(const struct lh_entry *member)
{
	return lh_entry_v(member);
}

#define doc_for_each_member(member, doc) \
	for (member = json_object_get_object(doc)->head; member; member = member->next)

#define doc_for_each(item, list) \
	for (size_t item##_at = 0; (item = json_object_array_get_idx(list, item##_at)); item##_at++)

#endif
