// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/walk.h"

#include <stdlib.h>
#include <string.h>

#include "tools/rdmanfs/cp/crew.h"
#include "tools/rdmanfs/cp/folder.h"
#include "tools/rdmanfs/cp/leaf.h"
#include "tools/rdmanfs/cp/listing.h"
#include "tools/rdmanfs/cp/stop.h"

/* With its names behind it; NULL without memory. */
static struct item *item_create(const struct item *like)
{
	size_t new_size = strlen(like->new_name) + 1;
	size_t name_size = like->name ? strlen(like->name) + 1 : 0;
	struct item *item = malloc(sizeof(*item) + name_size + new_size);

	if (!item)
		return NULL;
	*item = *like;
	item->new_name = memcpy(item + 1, like->new_name, new_size);
	if (like->name)
		item->name = memcpy((char *)(item + 1) + new_size, like->name,
				    name_size);
	item->folder->users++;
	return item;
}

/* Ends one use. The last finishes the folder, and so ends a use of its parent.
 */
static void folder_put(struct folder *folder)
{
	while (!--folder->users && folder->parent) {
		struct folder *parent = folder->parent;
		struct item *item = folder->item;

		folder_finish(folder);
		free(item);
		folder = parent;
	}
}

static void item_destroy(struct item *item)
{
	struct folder *folder = item->folder;

	free(item);
	folder_put(folder);
}

static int complete_stat(struct item *item)
{
	return item->operand || item->st.st_nlink ?
		       0 :
		       place_stat(&item->from, item->name, false, &item->st);
}

static int visit(void *context, const char *name, const struct stat *st)
{
	struct folder *folder = context;
	struct item like = { .copy = folder->item->copy,
			     .folder = folder,
			     .from = folder->from,
			     .name = name,
			     .new_name = name };
	int rc = 0;

	if (st)
		like.st = *st;
	/* The type says who may do the work, so the crew must not find a
	 * directory. */
	if (!st || S_ISDIR(st->st_mode))
		rc = complete_stat(&like);
	if (rc)
		item_fail(&like, SOURCE, rc);
	else
		walk_start(&like, false);
	return 0;
}

static void copy_directory(struct item *item)
{
	struct folder *folder = folder_open(item);
	int rc;

	if (!folder) {
		item_destroy(item);
		return;
	}
	rc = listing_visit(&folder->from, 0, visit, folder);
	if (rc)
		item_fail(item, SOURCE, rc);
	folder->is_listed = !rc;
	folder_put(folder);
}

static void copy_leaf(struct item *item)
{
	int rc = complete_stat(item);
	uint64_t size =
		S_ISREG(item->st.st_mode) ? (uint64_t)item->st.st_size : 0;

	if (rc || S_ISDIR(item->st.st_mode))
		item_fail(item, SOURCE, rc ?: -EISDIR);
	else
		leaf_copy(item);
	item->copy->meter.files++;
	item_passed(item, size > item->metered ? size - item->metered : 0);
	item_destroy(item);
}

void walk_run(struct item *item)
{
	if (stop_check())
		item_destroy(item);
	else if (S_ISDIR(item->st.st_mode))
		copy_directory(item);
	else
		copy_leaf(item);
}

void walk_start(const struct item *like, bool alone)
{
	struct item *item = item_create(like);
	struct crew *crew = like->copy->crew;

	if (!item)
		item_fail(like, SOURCE, -ENOMEM);
	else if (!alone && !S_ISDIR(item->st.st_mode))
		crew_give(crew, item);
	else if (alone || !crew_offer(crew, item))
		walk_run(item);
}
