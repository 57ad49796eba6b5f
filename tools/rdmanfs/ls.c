// SPDX-License-Identifier: BSD-3-Clause
/* rdmanfs ls */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "tools/common/json.h"
#include "tools/common/text.h"
#include "tools/rdmanfs/command.h"
#include "tools/rdmanfs/remote.h"

/* Look-ups in flight, for what the listing itself does not tell. */
#define BATCH 32

struct item {
	const char *name; /* the listing's, or the remote's */
	char *link;
	struct stat info; /* its mode is 0 while it is unknown */
	int error;
};

struct list {
	struct remote remote;
	struct rdmanfs_fs_listing *listing;
	struct item *items;
	size_t count;
};

static int read_directory(struct list *list, bool all)
{
	const struct rdmanfs_fs_entry *entry;
	int count = rdmanfs_fs_list(list->remote.fs, list->remote.path,
				    RDMANFS_FS_UNCACHED, &list->listing, NULL);

	if (count <= 0)
		return count;
	list->items = calloc((size_t)count, sizeof(*list->items));
	if (!list->items)
		return -ENOMEM;
	for (size_t i = 0; (entry = rdmanfs_fs_listing_entry(list->listing, i));
	     i++) {
		if (!all && entry->name[0] == '.')
			continue;
		if (entry->st)
			list->items[list->count].info = *entry->st;
		list->items[list->count++].name = entry->name;
	}
	return 0;
}

/* Valid until the next call. One that is cut short is still too long. */
static const char *path_of(const struct list *list, const struct item *item)
{
	static char path[RDMANFS_MAX_PATH + 2];

	snprintf(path, sizeof(path), "%s/%s", list->remote.path, item->name);
	return path;
}

static void fetch_attributes(struct list *list, struct item *items,
			     size_t count)
{
	struct rdmanfs_fs *fs = list->remote.fs;
	struct pending calls[BATCH];

	for (size_t i = 0; i < count; i++) {
		const struct rdmanfs_fs_call *call =
			pending_prepare(&calls[i], fs);

		if (items[i].info.st_mode)
			calls[i].done = true;
		else
			pending_submitted(
				&calls[i],
				rdmanfs_fs_lstat(fs, path_of(list, &items[i]),
						 &items[i].info, call));
	}
	for (size_t i = 0; i < count; i++)
		items[i].error = pending_wait(&calls[i]);
}

static void fetch_links(struct list *list, struct item *items, size_t count)
{
	static char texts[BATCH][RDMANFS_MAX_PATH + 1];
	struct rdmanfs_fs *fs = list->remote.fs;
	struct pending calls[BATCH];

	for (size_t i = 0; i < count; i++)
		if (S_ISLNK(items[i].info.st_mode))
			pending_submitted(
				&calls[i],
				rdmanfs_fs_readlink(
					fs, path_of(list, &items[i]), texts[i],
					sizeof(*texts),
					pending_prepare(&calls[i], fs)));
	for (size_t i = 0; i < count; i++) {
		int rc;

		if (!S_ISLNK(items[i].info.st_mode))
			continue;
		rc = pending_wait(&calls[i]);
		items[i].link = rc < 0 ? NULL : strdup(texts[i]);
		if (!items[i].link)
			items[i].error = rc < 0 ? rc : -ENOMEM;
	}
}

static void fetch_details(struct list *list)
{
	for (size_t i = 0; i < list->count; i += BATCH) {
		size_t count =
			list->count - i < BATCH ? list->count - i : BATCH;

		fetch_attributes(list, list->items + i, count);
		fetch_links(list, list->items + i, count);
	}
}

struct file_type {
	mode_t bits;
	char letter;
	const char *name;
};

static const struct file_type *file_type(uint32_t mode)
{
	static const struct file_type types[] = {
		{ S_IFREG, '-', "file" },      { S_IFDIR, 'd', "directory" },
		{ S_IFLNK, 'l', "symlink" },   { S_IFBLK, 'b', "block" },
		{ S_IFCHR, 'c', "character" }, { S_IFIFO, 'p', "fifo" },
		{ S_IFSOCK, 's', "socket" },   { 0, '?', "unknown" },
	};
	const struct file_type *type = types;

	while (type->bits && type->bits != (mode & S_IFMT))
		type++;
	return type;
}

static void print_mode(uint32_t mode)
{
	static const char *const execute[] = { "-xSs", "-xSs", "-xTt" };

	putchar(file_type(mode)->letter);
	for (int who = 0; who < 3; who++) {
		uint32_t bits = mode >> (6 - 3 * who);
		bool special = mode & (S_ISUID >> who);

		printf("%c%c%c", bits & S_IROTH ? 'r' : '-',
		       bits & S_IWOTH ? 'w' : '-',
		       execute[who][2 * special + (bits & S_IXOTH)]);
	}
}

static void print_long(const struct item *item)
{
	const struct stat *info = &item->info;
	time_t mtime = info->st_mtim.tv_sec;
	char date[32] = "?";
	struct tm local;

	if (localtime_r(&mtime, &local))
		strftime(date, sizeof(date), "%F %R", &local);
	print_mode(info->st_mode);
	printf(" %3u %5u %5u ", (unsigned int)info->st_nlink, info->st_uid,
	       info->st_gid);
	if (S_ISBLK(info->st_mode) || S_ISCHR(info->st_mode))
		printf("%6u, %4u", major(info->st_rdev), minor(info->st_rdev));
	else
		printf("%12" PRIu64, (uint64_t)info->st_size);
	printf(" %s %s", date, TEXT_SAFE(item->name));
	if (item->link)
		printf(" -> %s", TEXT_SAFE(item->link));
	putchar('\n');
}

static void print_json(const struct item *item, const char *target)
{
	struct json_object *object = json_object_new_object();
	const struct stat *info = &item->info;
	char mode[8];

	snprintf(mode, sizeof(mode), "%04o", info->st_mode & ALLPERMS);
	json_add_text(object, "target", target);
	json_add_text(object, "name", item->name);
	json_add_text(object, "type", file_type(info->st_mode)->name);
	json_add_text(object, "mode", mode);
	json_add_count(object, "nlink", info->st_nlink);
	json_add_count(object, "uid", info->st_uid);
	json_add_count(object, "gid", info->st_gid);
	json_add_count(object, "size", info->st_size);
	json_add_count(object, "fileid", info->st_ino);
	json_object_object_add(object, "mtime",
			       json_object_new_int64(info->st_mtim.tv_sec));
	json_add_count(object, "mtime_nsec", info->st_mtim.tv_nsec);
	json_add_text(object, "link", item->link);
	json_print_line(object);
	json_object_put(object);
}

static int compare_items(const void *a, const void *b)
{
	return strcmp(((const struct item *)a)->name,
		      ((const struct item *)b)->name);
}

static int print_list(struct list *list, const struct invocation *invocation)
{
	int status = 0;

	if (list->count)
		qsort(list->items, list->count, sizeof(*list->items),
		      compare_items);
	for (size_t i = 0; i < list->count; i++) {
		const struct item *item = &list->items[i];

		if (item->error)
			status = fail_on(item->name, item->error);
		else if (invocation->json)
			print_json(item, list->remote.name);
		else if (invocation->long_format)
			print_long(item);
		else
			puts(TEXT_SAFE(item->name));
	}
	return status;
}

static bool wants_details(const struct invocation *invocation)
{
	return invocation->long_format || invocation->json;
}

static int fill_list(struct list *list, const struct stat *found,
		     const struct invocation *invocation)
{
	int rc;

	if (!S_ISDIR(found->st_mode)) {
		list->items = malloc(sizeof(*list->items));
		if (!list->items)
			return -ENOMEM;
		list->items[list->count++] =
			(struct item){ .name = basename(list->remote.path),
				       .info = *found };
		return 0;
	}
	rc = read_directory(list, invocation->all);
	if (!rc && wants_details(invocation))
		fetch_details(list);
	return rc;
}

static int list_target(const char *name, struct exports *exports,
		       const struct invocation *invocation)
{
	struct list list = { 0 };
	struct stat found;
	int status = remote_find(&list.remote, name, exports, &found);

	if (!status) {
		int rc = fill_list(&list, &found, invocation);

		if (!rc && S_ISDIR(found.st_mode) &&
		    invocation->nr_operands > 1 && !invocation->json)
			printf("%s:\n", TEXT_SAFE(name));
		status = rc ? fail_on(name, rc) : print_list(&list, invocation);
	}
	for (size_t i = 0; i < list.count; i++)
		free(list.items[i].link);
	free(list.items);
	rdmanfs_fs_listing_destroy(list.listing);
	remote_close(&list.remote);
	return status;
}

int command_ls(const struct invocation *invocation)
{
	struct exports exports;
	char *options;
	int status = 0;

	/* Names alone come much faster. */
	if (asprintf(&options, "%s,%s", invocation->option_list ?: "",
		     wants_details(invocation) ? "" : "nordirplus") < 0)
		return fail_on(invocation->operands[0], -ENOMEM);
	exports_init(&exports, invocation);
	exports.options = options;
	for (int i = 0; i < invocation->nr_operands; i++)
		status = worse(status, list_target(invocation->operands[i],
						   &exports, invocation));
	status = worse(status, exports_close(&exports));
	free(options);
	return status;
}
