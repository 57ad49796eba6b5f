// SPDX-License-Identifier: BSD-3-Clause
/* rdmanfs stat. Nothing here touches the mount, whose server may be gone. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/clock.h"
#include "tools/common/keeper-call.h"
#include "tools/common/message.h"
#include "tools/common/status.h"
#include "tools/common/units.h"
#include "tools/common/util.h"
#include "tools/rdmanfs/command.h"
#include "tools/rdmanfs/stat-print.h"
#include "tools/rdmanfs/stat-prometheus.h"
#include "tools/rdmanfs/survey.h"

#define MIN_INTERVAL_NS (10 * NS_PER_MS)
#define MAX_INTERVAL_NS (86400 * NS_PER_SEC)

struct watch {
	const char *dir; /* NULL for every mount */
	dev_t device;
	uint64_t interval_ns; /* 0 for one report of totals */
	uint64_t count;
};

static bool is_duration(const char *operand)
{
	uint64_t unused;

	return !parse_duration(operand, NS_PER_SEC, &unused);
}

/* Which operand is DIR: the first, or the last as for nfsiostat; or -1. */
static int place_of_dir(char *const *operands, int count)
{
	dev_t unused;

	if (!count)
		return -1;
	if (!is_duration(operands[0]))
		return 0;
	if (!is_duration(operands[count - 1]))
		return count - 1;
	return count > 2 || !status_device(operands[0], &unused) ? 0 : -1;
}

static int read_operands(const struct invocation *invocation,
			 struct watch *watch)
{
	const char *interval = invocation->interval, *count = invocation->count;
	char *const *operands = invocation->operands;
	int dir = place_of_dir(operands, invocation->nr_operands);
	int others = invocation->nr_operands - (dir >= 0);

	watch->dir = dir >= 0 ? operands[dir] : NULL;
	if (others >= 1)
		interval = operands[!dir];
	if (others >= 2)
		count = operands[!dir + 1];

	if (invocation->prometheus && (interval || invocation->json))
		return fail(
			EXIT_USAGE,
			"--prometheus takes neither an interval nor --json");
	if (interval &&
	    (parse_duration(interval, NS_PER_SEC, &watch->interval_ns) ||
	     watch->interval_ns < MIN_INTERVAL_NS ||
	     watch->interval_ns > MAX_INTERVAL_NS))
		return fail(EXIT_USAGE,
			    "'%s' is not an interval from 10ms to 24h",
			    interval);
	watch->count = interval ? UINT64_MAX : 1;
	if (count && (parse_count(count, &watch->count) || !watch->count))
		return fail(EXIT_USAGE, "'%s' is not a count of 1 or more",
			    count);
	if (count && !interval)
		return fail(EXIT_USAGE, "a count needs an interval");
	return 0;
}

/* Mounts that have no keeper have no number, but only ever one daemon. */
static bool is_same_mount(const struct json_object *report,
			  const struct json_object *other)
{
	const char *key = keeper_is_in(report) ? "mount_id" : "pid";

	return !strcmp(json_get_text(report, "dev"),
		       json_get_text(other, "dev")) &&
	       json_get_count(report, key) == json_get_count(other, key);
}

static const struct json_object *
earlier_report(const struct json_object *report,
	       const struct json_object *before)
{
	for (size_t i = 0; before && i < json_object_array_length(before); i++)
		if (is_same_mount(report, json_object_array_get_idx(before, i)))
			return json_object_array_get_idx(before, i);
	return NULL;
}

/* As survey_all(), for the one mount. Prometheus wants to hear of a bad one. */
static struct json_object *survey_dir(struct watch *watch, bool any_state,
				      const struct json_object *before)
{
	struct json_object *reports = NULL, *report = NULL;
	const struct mount_entry *mount = NULL;
	struct mount_table table;
	int error = 0;

	if (!before)
		mount = mount_table_look_up(&table, watch->dir);
	else if (!mount_table_read(&table))
		mount = mount_table_find(&table, watch->device, NULL);
	if (mount) {
		watch->device = mount->device;
		report = survey_mount(mount, &error);
	}
	mount_table_release(&table);

	if (error && error != -EAGAIN && !any_state) {
		message(LOG_ERR, "%s: %s", watch->dir, keeper_explain(error));
	} else if (before && (!report || !earlier_report(report, before))) {
		/* Another mount may have its device number by now. */
		message(LOG_ERR, "%s was unmounted", watch->dir);
	} else if (report) {
		reports = json_object_new_array();
		json_object_array_add(reports, json_object_get(report));
	}
	json_object_put(report);
	return reports;
}

static void print_reports(const struct invocation *invocation,
			  const struct watch *watch,
			  const struct json_object *reports,
			  const struct json_object *before)
{
	for (size_t i = 0; i < json_object_array_length(reports); i++) {
		struct json_object *report =
			json_object_array_get_idx(reports, i);

		if (invocation->json)
			json_print_line(report);
		else if (watch->interval_ns)
			print_rates(report, earlier_report(report, before));
		else if (watch->dir)
			print_totals(report);
		else
			print_summary(report);
	}
}

int command_stat(const struct invocation *invocation)
{
	struct json_object *before = NULL;
	struct watch watch = { 0 };
	int status = read_operands(invocation, &watch);

	for (uint64_t i = 0; !status && i < watch.count && !ferror(stdout);
	     i++) {
		struct json_object *reports;

		if (i)
			sleep_until(now_ns() + watch.interval_ns);
		reports = watch.dir ? survey_dir(&watch, invocation->prometheus,
						 before) :
				      survey_all();
		if (!reports)
			status = EXIT_FAILURE;
		else if (invocation->prometheus)
			print_prometheus(reports);
		else
			print_reports(invocation, &watch, reports, before);
		fflush(stdout);
		json_object_put(before);
		before = reports;
	}
	json_object_put(before);
	return status;
}
