// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/busy.h"

#include <dirent.h>
#include <fcntl.h>
#include <libmount.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct survey {
	FILE *paths; /* each ends in a slash, and then a newline */
	dev_t device;
	void *namespaces; /* tsearch(3): those seen, by inode number */
};

static void add_mounts_on(struct survey *survey, struct libmnt_table *table,
			  struct libmnt_fs *ours)
{
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	const char *root = mnt_fs_get_root(ours);
	const char *top = mnt_fs_get_target(ours);
	size_t skip = strcmp(top, "/") != 0 ? strlen(top) : 0;
	struct libmnt_fs *child;

	while (iter && !mnt_table_next_fs(table, iter, &child)) {
		const char *target = mnt_fs_get_target(child);

		if (mnt_fs_get_parent_id(child) == mnt_fs_get_id(ours) &&
		    !strncmp(target, top, skip))
			fprintf(survey->paths, "%s%s/\n",
				strcmp(root, "/") != 0 ? root : "",
				target + skip);
	}
	mnt_free_iter(iter);
}

static void add_mounts(struct survey *survey, const char *mountinfo)
{
	struct libmnt_table *table = mnt_new_table_from_file(mountinfo);
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_fs *fs;

	while (table && iter && !mnt_table_next_fs(table, iter, &fs))
		if (mnt_fs_get_devno(fs) == survey->device)
			add_mounts_on(survey, table, fs);
	mnt_free_iter(iter);
	mnt_unref_table(table);
}

static int compare_numbers(const void *left, const void *right)
{
	return ((uintptr_t)left > (uintptr_t)right) -
	       ((uintptr_t)left < (uintptr_t)right);
}

static void keep(void *number)
{
	(void)number;
}

static void add_namespace(struct survey *survey, const char *process)
{
	char path[PATH_MAX];
	struct stat namespace;
	void *key;

	(void)snprintf(path, sizeof(path), "/proc/%s/ns/mnt", process);
	if (stat(path, &namespace))
		return;
	key = (void *)(uintptr_t) namespace.st_ino;
	if (tfind(key, &survey->namespaces, compare_numbers))
		return;
	tsearch(key, &survey->namespaces, compare_numbers);
	(void)snprintf(path, sizeof(path), "/proc/%s/mountinfo", process);
	add_mounts(survey, path);
}

/* Only reads the link: following it could wait for any file system. */
static void add_link(struct survey *survey, const char *process,
		     const char *name)
{
	char path[PATH_MAX], text[PATH_MAX];
	ssize_t length;

	(void)snprintf(path, sizeof(path), "/proc/%s/%s", process, name);
	length = readlink(path, text, sizeof(text));
	if (length > 1)
		fprintf(survey->paths, "%.*s/\n", (int)length, text);
}

static void add_process(struct survey *survey, const char *process,
			unsigned int kinds)
{
	if (kinds & BUSY_MOUNTS)
		add_namespace(survey, process);
	if (kinds & BUSY_CURRENT_DIRS) {
		add_link(survey, process, "cwd");
		add_link(survey, process, "root");
	}
}

static int is_process(const struct dirent *entry)
{
	return entry->d_name[0] >= '1' && entry->d_name[0] <= '9';
}

char *busy_paths(dev_t device, unsigned int kinds)
{
	char *paths = NULL;
	size_t size;
	struct survey survey = { open_memstream(&paths, &size), device, NULL };
	struct dirent **processes = NULL;
	int count;

	if (!survey.paths)
		return NULL;
	/* First, since a process in a chroot shows only part of its namespace.
	 */
	add_process(&survey, "self", kinds);
	// cppcheck-suppress nullPointer ; no order is needed
	count = scandir("/proc", &processes, is_process, NULL);
	for (int i = 0; i < count; i++) {
		add_process(&survey, processes[i]->d_name, kinds);
		free(processes[i]);
	}
	free(processes);
	tdestroy(survey.namespaces, keep);
	if (fclose(survey.paths) || count < 0) {
		free(paths);
		return NULL;
	}
	return paths;
}

bool busy_through(const char *paths, const char *names)
{
	return !paths || strstr(paths, names);
}
