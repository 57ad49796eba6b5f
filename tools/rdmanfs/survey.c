// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/survey.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "tools/common/keeper-call.h"

/* Asked together, so that the waits for those that are silent do not add up. */
#define BATCH 64

struct inquiry {
	const struct mount_entry *mount;
	struct json_object *report;
	pthread_t thread;
	bool threaded;
};

static const char *state_name(int error)
{
	switch (-error) {
	case 0:
	case EACCES: /* it took a running daemon to refuse us */
		return "up";
	case EAGAIN:
		return "restarting";
	case ETIMEDOUT:
		return "silent";
	case ESRCH:
		return "dead";
	default:
		return "unreachable";
	}
}

struct json_object *survey_mount(const struct mount_entry *mount, int *error)
{
	struct json_object *report;
	char dev[32];

	*error = keeper_await_report(mount, &report);
	if (!report)
		report = json_object_new_object();
	/* The daemon knows only where it began, in its own namespace. */
	json_add_text(report, "target", mount->source);
	json_add_text(report, "mountpoint", mount->directory);
	snprintf(dev, sizeof(dev), "%u:%u", major(mount->device),
		 minor(mount->device));
	json_add_text(report, "dev", dev);
	json_add_text(report, "state", state_name(*error));
	json_add_text(report, "error", *error ? keeper_explain(*error) : NULL);
	return report;
}

static void *inquire(void *argument)
{
	struct inquiry *inquiry = argument;
	int error;

	inquiry->report = survey_mount(inquiry->mount, &error);
	return NULL;
}

static void add_reports(struct json_object *reports, struct inquiry *batch,
			size_t count)
{
	for (struct inquiry *each = batch; each < batch + count; each++)
		each->threaded =
			!pthread_create(&each->thread, NULL, inquire, each);
	for (struct inquiry *each = batch; each < batch + count; each++) {
		if (each->threaded)
			pthread_join(each->thread, NULL);
		else
			inquire(each);
		json_object_array_add(reports, each->report);
	}
}

struct json_object *survey_all(void)
{
	struct json_object *reports = NULL;
	struct inquiry batch[BATCH];
	struct mount_table table;
	size_t count = 0;

	if (!mount_table_read(&table))
		reports = json_object_new_array();
	for (size_t i = 0; reports && i < table.count; i++) {
		if (!table.entries[i].repeated)
			batch[count++].mount = &table.entries[i];
		if (count == BATCH || i + 1 == table.count) {
			add_reports(reports, batch, count);
			count = 0;
		}
	}
	mount_table_release(&table);
	return reports;
}
