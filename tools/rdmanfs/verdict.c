// SPDX-License-Identifier: BSD-3-Clause
#include <stdarg.h>
#include <stdio.h>

#include "tools/common/text.h"
#include "tools/rdmanfs/doctor.h"

void conclude(struct doctor *doctor, const char *check, enum verdict verdict,
	      const char *remedy, const char *format, ...)
{
	static const char *const names[] = { "ok", "skip", "note", "warn",
					     "fail" };
	struct json_object *object;
	char detail[TEXT_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(detail, sizeof(detail), format, args);
	va_end(args);
	doctor->failures +=
		verdict >= (doctor->strict ? VERDICT_WARN : VERDICT_FAIL);

	if (!doctor->checks) {
		printf("%-5s %-8s %s\n", names[verdict], check,
		       TEXT_SAFE(detail));
		if (remedy)
			printf("%-14s remedy: %s\n", "", TEXT_SAFE(remedy));
		fflush(stdout);
		return;
	}
	object = json_object_new_object();
	json_add_text(object, "check", check);
	json_add_text(object, "verdict", names[verdict]);
	json_add_text(object, "detail", detail);
	json_add_text(object, "remedy", remedy);
	json_object_array_add(doctor->checks, object);
}
