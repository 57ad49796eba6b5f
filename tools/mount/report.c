// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/report.h"

#include "tools/common/report.h"
#include "tools/mount/board.h"
#include "tools/mount/mount.h"

#define REPORT_OPTIONS_SIZE 16384

struct json_object *mount_report(void *context)
{
	const struct mount *mount = context;
	const struct fs_cache *cache = mount->cache;
	struct json_object *object = report_attachment(cache->fs);
	struct json_object *counts = json_add_object(object, "cache");
	char options[REPORT_OPTIONS_SIZE];

	board_report(mount->board, object);
	rdmanfs_options_format(mount->settings->options, options,
			       sizeof(options));
	json_object_object_add(object, "asked_options",
			       json_object_new_string(options));
	json_add_text(object, "target", mount->settings->source);
	json_add_text(object, "mountpoint", mount->settings->directory);
	json_add_count(counts, "inodes", cache->nr_inodes);
	json_add_count(counts, "names", cache->nr_names);
	json_add_count(counts, "access_entries", cache->nr_access_entries);
	json_add_count(counts, "directory_bytes", cache->listing_bytes);
	json_add_count(counts, "bytes", cache->bytes);
	json_add_count(counts, "max_bytes", cache->settings.max_bytes);
	json_add_count(counts, "evicted_names", cache->evicted_names);
	json_add_count(counts, "kernel_lookups", mount->nr_lookups);
	json_add_count(counts, "kernel_readdirs", mount->nr_readdirs);
	return object;
}
