/* SPDX-License-Identifier: BSD-3-Clause */
/* Shorthand for the json-c objects that the programs write and read. */
#ifndef TOOLS_COMMON_JSON_H
#define TOOLS_COMMON_JSON_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/* The text is made safe first; NULL gives null. */
struct json_object *json_new_text(const char *text);
void json_add_text(struct json_object *object, const char *key,
		   const char *text);
void json_add_count(struct json_object *object, const char *key,
		    uint64_t count);
/* With three decimals; null if it is not finite. */
void json_add_real(struct json_object *object, const char *key, double value);
void json_add_seconds(struct json_object *object, const char *key, uint64_t ns);
void json_add_bool(struct json_object *object, const char *key, bool value);
/* These return the new member, which the object owns. */
struct json_object *json_add_object(struct json_object *object,
				    const char *key);
struct json_object *json_add_array(struct json_object *object, const char *key);

/* A member that is missing reads as 0 or "". */
uint64_t json_get_count(const struct json_object *object, const char *key);
double json_get_real(const struct json_object *object, const char *key);
const char *json_get_text(const struct json_object *object, const char *key);

/* Adds "host", "time" and "version", and flushes a line to standard output. */
void json_print_line(struct json_object *object);

#endif
