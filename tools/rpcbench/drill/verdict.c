// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/verdict.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/units.h"

#define ADD(list, ...) add(list, sizeof(list), __VA_ARGS__)

__attribute__((format(printf, 3, 4))) static void add(char *list, size_t size,
						      const char *format, ...)
{
	size_t used = strlen(list);
	va_list args;

	if (used && used + strlen("; ") < size)
		used = stpcpy(list + used, "; ") - list;
	va_start(args, format);
	(void)vsnprintf(list + used, size - used, format, args);
	va_end(args);
}

static void add_lost_data(struct verdict *verdict,
			  const struct outcome *outcome)
{
	const struct counters *counters = &outcome->counters;

	if (counters->bad_bytes)
		ADD(verdict->flaws,
		    "had %" PRIu64
		    " bad bytes, the last in the block at %" PRIu64,
		    counters->bad_bytes, outcome->last_bad_offset);
	if (counters->errors)
		ADD(verdict->flaws, "had %" PRIu64 " errors, the last: %s",
		    counters->errors, strerror(-outcome->last_error));
}

struct verdict verdict_on(const struct trial *trial, unsigned int target)
{
	const struct outcome *outcome = &trial->outcomes[target];
	struct spread stall = trial_spread(trial, target, MEASURE_STALL);
	double limit = (double)outcome->max_stall_ns;
	bool over = outcome->max_stall_ns && stall.max > limit;
	struct verdict verdict = { 0 };

	if (over)
		ADD(verdict.flaws, "had a stall of %s, over --max-stall, %s",
		    format_duration(stall.max).text,
		    format_duration(limit).text);
	add_lost_data(&verdict, outcome);
	if (*trial->failure)
		ADD(verdict.failure, "%s", trial->failure);
	if (*verdict.flaws)
		ADD(verdict.failure, "%s", verdict.flaws);
	verdict.passed = !*verdict.failure;

	if (verdict.passed)
		ADD(verdict.summary, "PASS: no error and no bad byte");
	else
		ADD(verdict.summary, "FAIL: %s", verdict.failure);
	if (!outcome->max_stall_ns)
		ADD(verdict.summary, "no --max-stall applies");
	else if (!stall.count)
		ADD(verdict.summary, "--max-stall is %s",
		    format_duration(limit).text);
	else if (!over)
		ADD(verdict.summary, "a stall of %s is within --max-stall, %s",
		    format_duration(stall.max).text,
		    format_duration(limit).text);
	return verdict;
}
