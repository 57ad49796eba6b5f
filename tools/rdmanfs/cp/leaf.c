// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/leaf.h"

#include <string.h>

#include "tools/rdmanfs/cp/keep.h"
#include "tools/rdmanfs/cp/links.h"
#include "tools/rdmanfs/cp/mark.h"
#include "tools/rdmanfs/cp/regular.h"

static int install(const struct item *item, const struct temporary *temporary)
{
	int rc = place_rename(&item->folder->to, temporary->name,
			      item->new_name);

	if (rc)
		place_unlink(&item->folder->to, temporary->name);
	/* NFSv4's word for a directory in the way. */
	return rc == -ENOTEMPTY ? -EISDIR : rc;
}

/* A link that took the name of the file that it leads to would lose its data.
 */
static bool leads_to_old_file(const struct item *item)
{
	const struct place root = place_root(item->from.fs);
	char buffer[PATH_MAX];
	const char *path = item_source_path(item, buffer);
	struct stat old, behind;

	return !item->folder->is_new &&
	       !place_stat(&item->folder->to, item->new_name, false, &old) &&
	       !S_ISLNK(old.st_mode) && path &&
	       !place_stat(&root, path, true, &behind) &&
	       identity_of(&old) == identity_of(&behind);
}

/* A symbolic link, a device, a FIFO or a socket. */
static bool copy_node(const struct item *item)
{
	const struct place *to = &item->folder->to;
	const struct stat *st = &item->st;
	struct temporary temporary;
	char text[PATH_MAX];
	int rc = S_ISLNK(st->st_mode) ?
			 place_readlink(&item->from, item->name, text) :
			 0;

	if (rc < 0) {
		item_fail(item, SOURCE, rc);
		return false;
	}
	if (S_ISLNK(st->st_mode) && leads_to_old_file(item)) {
		item_refuse(item, SOURCE, "it and %s are the same file",
			    item_path(item, DESTINATION, text));
		return false;
	}
	temporary_init(&temporary, item->new_name);
	rc = S_ISLNK(st->st_mode) ?
		     place_symlink(to, text, temporary.name) :
		     place_mknod(to, temporary.name,
				 st->st_mode & (S_IFMT | ACCESSPERMS),
				 st->st_rdev);
	if (!rc && item->copy->preserve)
		keep_source_attributes(item, to, temporary.name);
	rc = rc ?: install(item, &temporary);
	if (rc)
		item_fail(item, DESTINATION, rc);
	return !rc;
}

static bool copy_anew(struct item *item)
{
	if (item->copy->recursive && item->name && !S_ISREG(item->st.st_mode))
		return copy_node(item);
	return regular_copy(item);
}

static int link_as(const struct item *item, const struct place *top,
		   const char *first, const char *name)
{
	char buffer[PATH_MAX];
	const char *path = folder_path(item->folder, name, buffer);

	return path ? place_link(top, first, path) : -ENAMETOOLONG;
}

/* "first" is the path of the copy that another name of the source has. */
static int link_to(const struct item *item, const char *first)
{
	const struct folder *top = item->folder;
	struct temporary temporary;
	struct stat wanted, old;
	int rc;

	while (top->parent)
		top = top->parent;
	rc = link_as(item, &top->to, first, item->new_name);
	if (rc != -EEXIST)
		return rc;
	rc = place_stat(&top->to, first, false, &wanted) ?:
		     place_stat(&item->folder->to, item->new_name, false, &old);
	if (rc || (wanted.st_dev == old.st_dev && wanted.st_ino == old.st_ino))
		return rc;
	temporary_init(&temporary, item->new_name);
	return link_as(item, &top->to, first, temporary.name) ?:
		       install(item, &temporary);
}

static void copy_linked(struct item *item)
{
	struct link_group *group;
	char buffer[PATH_MAX];
	const char *first;
	int rc = links_join(item->copy->links, &item->st, &group, &first);

	if (!rc && !first) {
		links_leave(item->copy->links, group,
			    copy_anew(item) ?
				    folder_path(item->folder, item->new_name,
						buffer) :
				    NULL);
		return;
	}
	if (!rc) {
		rc = link_to(item, first);
		links_leave(item->copy->links, group, NULL);
	}
	if (rc && copy_anew(item))
		item_refuse(item, DESTINATION,
			    "it is a copy, not a hard link: %s", strerror(-rc));
}

void leaf_copy(struct item *item)
{
	struct folder *folder = item->folder;

	leftovers_spare(&folder->leftovers, item->new_name);
	if (item->copy->recursive && item->name && item->st.st_nlink > 1 &&
	    !item->writes_through)
		copy_linked(item);
	else
		copy_anew(item);
	leftovers_take(&folder->leftovers, &folder->to, item->new_name, NULL,
		       NULL);
}
