// SPDX-License-Identifier: BSD-3-Clause
#include "tools/common/json.h"

#include <math.h>
#include <stdio.h>

#include "tools/common/clock.h"
#include "tools/common/origin.h"
#include "tools/common/text.h"

struct json_object *json_new_text(const char *text)
{
	return text ? json_object_new_string(TEXT_SAFE(text)) : NULL;
}

void json_add_text(struct json_object *object, const char *key,
		   const char *text)
{
	json_object_object_add(object, key, json_new_text(text));
}

void json_add_count(struct json_object *object, const char *key, uint64_t count)
{
	json_object_object_add(object, key, json_object_new_uint64(count));
}

void json_add_real(struct json_object *object, const char *key, double value)
{
	struct json_object *number = NULL;
	char digits[320]; /* the largest double has 309 */

	if (isfinite(value)) {
		snprintf(digits, sizeof(digits), "%.3f", value);
		number = json_object_new_double_s(value, digits);
	}
	json_object_object_add(object, key, number);
}

void json_add_seconds(struct json_object *object, const char *key, uint64_t ns)
{
	json_add_real(object, key, (double)ns / NS_PER_SEC);
}

void json_add_bool(struct json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

struct json_object *json_add_object(struct json_object *object, const char *key)
{
	struct json_object *member = json_object_new_object();

	json_object_object_add(object, key, member);
	return member;
}

struct json_object *json_add_array(struct json_object *object, const char *key)
{
	struct json_object *member = json_object_new_array();

	json_object_object_add(object, key, member);
	return member;
}

uint64_t json_get_count(const struct json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

double json_get_real(const struct json_object *object, const char *key)
{
	return json_object_get_double(json_object_object_get(object, key));
}

const char *json_get_text(const struct json_object *object, const char *key)
{
	const char *text =
		json_object_get_string(json_object_object_get(object, key));

	return text ? text : "";
}

void json_print_line(struct json_object *object)
{
	const struct origin origin = origin_now();

	json_add_text(object, "host", origin.host);
	json_add_text(object, "time", origin.time);
	json_add_text(object, "version", origin.version);
	puts(json_object_to_json_string_ext(
		object,
		JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE));
	fflush(stdout);
}
