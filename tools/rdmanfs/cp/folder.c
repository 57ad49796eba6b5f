// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/folder.h"

#include <stdlib.h>
#include <string.h>

#include "tools/rdmanfs/cp/file.h"
#include "tools/rdmanfs/cp/keep.h"
#include "tools/rdmanfs/cp/stop.h"

static void destroy(struct folder *folder)
{
	place_close(&folder->from);
	place_close(&folder->to);
	free(folder->leftovers.all);
	free(folder);
}

/*
 * One directory can be reached by two addresses, or through a mount. Then only
 * its number is the same, so we make a name in one and look for it in the
 * other.
 */
static bool is_source(const struct folder *folder, const struct folder *copy)
{
	const struct stat *st = &folder->item->st;
	struct temporary probe;
	struct stat found;
	bool seen;

	if (st->st_ino != copy->made.st_ino)
		return false;
	if (folder->from.fs == copy->to.fs && st->st_dev == copy->made.st_dev)
		return true;
	temporary_init(&probe, "");
	if (file_write_new(&copy->to, probe.name, "", 0, 0))
		return false;
	seen = !place_stat(&folder->from, probe.name, false, &found);
	place_unlink(&copy->to, probe.name);
	return seen;
}

static bool refuses_itself(const struct folder *folder,
			   const struct folder *copy)
{
	char path[PATH_MAX];

	if (!is_source(folder, copy))
		return false;
	item_refuse(copy->item, SOURCE,
		    "cannot copy a directory into itself, %s",
		    item_path(copy->item, DESTINATION, path));
	return true;
}

static bool open_source(struct folder *folder)
{
	const struct item *item = folder->item;
	int rc = lineage_extend(&folder->lineage, item->operand ? NULL : &folder->parent->lineage, &item->st) ?:
			 place_open(&item->from, item->name, item->follows, &folder->from);

	if (rc)
		item_fail(item, SOURCE, rc);
	return !rc && (item->operand || !refuses_itself(folder, folder->trunk));
}

/* A link that has the name is in the way: it could lead anywhere. */
static bool open_copy(struct folder *folder)
{
	const struct item *item = folder->item;
	const struct place *parent = &folder->parent->to;
	mode_t mode = item->copy->preserve ?
			      0 :
			      item->st.st_mode & (ACCESSPERMS | S_ISVTX);
	int rc = place_mkdir(parent, item->new_name, mode | S_IRWXU);
	int opened = place_open(parent, item->new_name, false, &folder->to);

	folder->is_new = !rc;
	rc = opened == -ENOENT && rc && rc != -EEXIST ? rc : opened;
	rc = rc ?: place_stat(&folder->to, PLACE_ITSELF, false, &folder->made);
	if (rc == -ENOTDIR)
		item_refuse(
			item, DESTINATION,
			"will not put a directory in the place of a file or a link");
	else if (rc)
		item_fail(item, DESTINATION, rc);
	return !rc && (folder->is_new || !refuses_itself(folder, folder));
}

static int set_mode(const struct folder *folder, mode_t mode)
{
	return place_setattr(&folder->to, PLACE_ITSELF,
			     &(struct stat){ .st_mode = mode },
			     RDMANFS_FS_SET_MODE);
}

static void prepare(struct folder *folder)
{
	const struct item *item = folder->item;
	int rc;

	/* If it is not ours, its items will say what they lack. */
	if ((folder->made.st_mode & S_IRWXU) != S_IRWXU)
		folder->was_closed =
			!set_mode(folder, folder->made.st_mode | S_IRWXU);
	folder->may_give_acls = folder->is_new ? folder->parent->may_give_acls :
						 has_default_acl(&folder->to);
	if (folder->is_new || !item->copy->resume)
		return;
	rc = leftovers_find(&folder->leftovers, &folder->to);
	if (rc)
		item_fail(item, DESTINATION, rc);
}

struct folder *folder_open(struct item *item)
{
	struct folder *folder = malloc(sizeof(*folder));

	if (!folder) {
		item_fail(item, SOURCE, -ENOMEM);
		return NULL;
	}
	*folder =
		(struct folder){ .parent = item->folder,
				 .item = item,
				 .users = 1,
				 .from = place_root(NULL),
				 .to = place_root(NULL),
				 .trunk = item->operand ? folder :
							  item->folder->trunk };
	if (!open_source(folder) || !open_copy(folder)) {
		destroy(folder);
		return NULL;
	}
	prepare(folder);
	return folder;
}

/* Takes back what it was lent, by this run or by the one that is being resumed.
 */
static void restore_mode(const struct folder *folder)
{
	const struct item *item = folder->item;
	mode_t mode = folder->made.st_mode;
	int rc;

	if (folder->is_new ||
	    (item->copy->resume && strcmp(item->new_name, ".") != 0))
		mode &= item->st.st_mode | ~S_IRWXU;
	rc = mode != folder->made.st_mode || folder->was_closed ?
		     set_mode(folder, mode) :
		     0;
	if (rc)
		item_fail(item, DESTINATION, rc);
}

/* Left empty, a destination that we made would take the next try inside it. */
static bool withdraw(const struct folder *folder)
{
	const struct item *item = folder->item;

	return folder->is_new && item->writes_through &&
	       (stop_check() || item->copy->failed) &&
	       !place_rmdir(&folder->parent->to, item->new_name);
}

static void give_attributes(const struct folder *folder)
{
	if (folder->item->copy->preserve)
		keep_source_attributes(folder->item, &folder->to, PLACE_ITSELF);
	else
		restore_mode(folder);
}

void folder_finish(struct folder *folder)
{
	if (folder->is_listed && !stop_check())
		leftovers_remove_rest(&folder->leftovers, &folder->to);
	if (!withdraw(folder))
		give_attributes(folder);
	destroy(folder);
}
