// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/regular.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/rdmanfs/cp/contents.h"
#include "tools/rdmanfs/cp/file.h"
#include "tools/rdmanfs/cp/keep.h"
#include "tools/rdmanfs/cp/mark.h"
#include "tools/rdmanfs/cp/top.h"

#define MAX_LINKS 40 /* as Linux */

static bool copy_to_name(struct item *item, unsigned int links);

static bool conclude(const struct item *item, enum side side, int rc)
{
	if (rc == -EAGAIN && side == SOURCE && item->name)
		item_refuse(item, side, "it changed while it was being copied");
	else if (rc)
		item_fail(item, side, rc);
	return !rc;
}

/*
 * One file can be reached by two addresses, or through a mount, where handles
 * and device numbers differ but its identity does not.
 */
static bool refuses_same_file(const struct item *item, const struct stat *old)
{
	char path[PATH_MAX];

	if (!S_ISREG(old->st_mode) ||
	    identity_of(old) != identity_of(&item->st))
		return false;
	item_refuse(item, SOURCE, "it and %s are the same file",
		    item_path(item, DESTINATION, path));
	return true;
}

static bool overwrite(struct item *item)
{
	enum side side;
	int rc = contents_overwrite(item, &side);

	return conclude(item, side, rc);
}

/* The path from the root to which a link's text leads, or NULL if it is above.
 */
static const char *resolve(const struct folder *top, const char *text,
			   char path[2 * PATH_MAX])
{
	const char *root = top->to.fs ? rdmanfs_fs_root_path(top->to.fs) : "";
	size_t length = strlen(root);

	if (*text == '/')
		return !strncmp(text, root, length) && text[length] == '/' ?
			       text + length :
			       NULL;
	snprintf(path, 2 * (size_t)PATH_MAX, "%s/%s", top->path, text);
	return path;
}

/* The link stays, and the file that it leads to is replaced. */
static bool copy_through_link(struct item *item, unsigned int links)
{
	char text[PATH_MAX], buffer[2 * PATH_MAX];
	struct item through = *item;
	const char *path;
	struct folder top;
	struct stat behind;
	bool copied;
	int rc = links < MAX_LINKS ? place_readlink(&item->folder->to,
						    item->new_name, text) :
				     -ELOOP;

	if (rc < 0)
		return conclude(item, DESTINATION, rc);
	/* Our own ".." would stay at a server's root, where a link's must fail.
	 */
	if (item->folder->to.fs) {
		rc = rdmanfs_fs_stat(
			item->folder->to.fs,
			resolve(item->folder, item->new_name, buffer), &behind,
			NULL);
		if (rc)
			return conclude(item, DESTINATION, rc);
	}
	path = resolve(item->folder, text, buffer);
	if (!path)
		return conclude(item, DESTINATION, -EXDEV);
	rc = top_open_above(&top, item->copy, item->folder->to.fs, path, "");
	through.folder = &top;
	through.new_name = *basename(path) ? basename(path) : ".";
	through.named_as = item->named_as ?: item;
	copied = rc ? conclude(item, DESTINATION, rc) :
		      copy_to_name(&through, links + 1);
	item->metered = through.metered;
	top_close(&top);
	return copied;
}

/* For a device, a FIFO, and a link in /proc, such as /dev/stdout leads to. */
static bool copy_into_special(struct item *item, const struct stat *old)
{
	struct stat behind;

	if (item->folder->to.fs) {
		item_refuse(item, DESTINATION, "not a regular file");
		return false;
	}
	if (S_ISLNK(old->st_mode) &&
	    !place_stat(&item->folder->to, item->new_name, true, &behind) &&
	    refuses_same_file(item, &behind))
		return false;
	return overwrite(item);
}

static bool is_whole(struct item *item, const struct stat *old)
{
	if (item_is_stream(item) || old->st_size != item->st.st_size)
		return false;
	if (has_mark(item, old))
		return true;
	if (!contents_are_there(item))
		return false;
	if (item->copy->preserve)
		keep_source_attributes(item, &item->folder->to, item->new_name);
	else
		keep_mark(item, item->new_name, false);
	return true;
}

/* A rename would not ask, but outside a tree cp(1) spares a protected file. */
static int check_writable(const struct item *item, const struct stat *old)
{
	struct file file;
	int rc;

	if (item->copy->recursive ||
	    (old->st_uid == geteuid() && (old->st_mode & S_IWUSR)))
		return 0;
	rc = file_open(&file, &item->folder->to, item->new_name,
		       O_WRONLY | O_NOFOLLOW | O_NONBLOCK, 0);
	file_close(&file);
	return rc == -EACCES || rc == -EPERM ? rc : 0;
}

/* We may write the file but not its directory, or it is a mount point. */
static bool can_only_overwrite(const struct item *item, int rc)
{
	return !item->copy->recursive &&
	       (rc == -EACCES || rc == -EPERM || rc == -EBUSY ||
		rc == -EROFS) &&
	       (!item->metered || !item_is_stream(item));
}

static bool replace(struct item *item, const struct stat *old)
{
	enum side side;
	int rc = contents_replace(item, old, &side);

	if (!old || side == SOURCE || !can_only_overwrite(item, rc))
		return conclude(item, side, rc);
	if (!overwrite(item))
		return false;
	if (item_is_preserved(item))
		keep_source_attributes(item, &item->folder->to, item->new_name);
	return true;
}

static bool copy_over_file(struct item *item, const struct stat *old)
{
	if (refuses_same_file(item, old))
		return false;
	if (item->copy->resume && is_whole(item, old))
		return true;
	return conclude(item, DESTINATION, check_writable(item, old)) &&
	       replace(item, old);
}

/* As Linux's fs.protected_symlinks and the like, which we would get round. */
static bool may_be_planted(const struct place *place, const struct stat *old)
{
	struct stat dir;

	return !place->fs && old->st_uid != geteuid() &&
	       !place_stat(place, PLACE_ITSELF, false, &dir) &&
	       (dir.st_mode & S_ISVTX) && (dir.st_mode & S_IWOTH) &&
	       old->st_uid != dir.st_uid;
}

static bool copy_to_name(struct item *item, unsigned int links)
{
	const struct folder *folder = item->folder;
	struct stat old;
	int rc = folder->is_new ?
			 -ENOENT :
			 place_stat(&folder->to, item->new_name, false, &old);

	if (rc == -ENOENT)
		return replace(item, NULL);
	if (rc || S_ISDIR(old.st_mode))
		return conclude(item, DESTINATION, rc ?: -EISDIR);
	if (may_be_planted(&folder->to, &old))
		return conclude(item, DESTINATION, -EACCES);
	if (S_ISREG(old.st_mode))
		return copy_over_file(item, &old);
	if (!item->writes_through)
		return replace(item, NULL);
	if (S_ISLNK(old.st_mode) && !place_is_in_proc(&folder->to))
		return copy_through_link(item, links);
	return copy_into_special(item, &old);
}

bool regular_copy(struct item *item)
{
	struct stat out;

	if (!item->copy->to_stdout)
		return copy_to_name(item, 0);
	return (fstat(STDOUT_FILENO, &out) || !refuses_same_file(item, &out)) &&
	       overwrite(item);
}
