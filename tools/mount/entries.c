// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/entries.h"

#include <errno.h>

#include "tools/common/clock.h"
#include "tools/mount/kernel-names.h"

static void distrust(struct mount *mount, struct node *dir, const char *name)
{
	struct name *cached = name_find(mount, dir, name);

	if (cached)
		cached->generation = 0;
}

void entries_changed(struct request *rq, struct node *dir,
		     const struct rdmanfs_change *change, const char *name,
		     int status)
{
	distrust(rq->mount, dir, name);
	dir->entries_changed_at = now_ns();
	/* A failure can mean that it ran, or that our picture is wrong. */
	if (status)
		node_expire(dir);
	else
		node_update(rq->mount, dir, change, rq->sent, NODE_MODIFIED);
}

int entry_created(struct request *rq, int status)
{
	entries_changed(rq, rq->node, &rq->result.dir, rq->name, status);
	if (status)
		return status;
	rq->child = node_obtain(rq->mount, &rq->result.fh,
				&rq->result.object.attr, rq->sent);
	if (!rq->child)
		return -ENOMEM;
	name_set(rq->mount, rq->node, rq->name, rq->child, true);
	return 0;
}

void entry_renamed(struct request *rq, struct node *node, struct node *dir,
		   const char *name, struct node *to_dir, const char *to_name,
		   int status)
{
	const struct rdmanfs_result *result = &rq->result;
	const struct name *from = name_find(rq->mount, dir, name);
	/* A recall that is under way will miss the name once it has moved. */
	bool lent = from && (kernel_name_is_lent(from) || dir->kernel.recalls);
	bool only_loan = node && from && node->kernel.lent_as == from;
	uint32_t generation = from ? from->generation : 0;

	entries_changed(rq, dir, &result->dir, name, status);
	if (to_dir != dir)
		entries_changed(rq, to_dir, &result->to_dir, to_name, status);
	else
		distrust(rq->mount, dir, to_name);
	if (node)
		node_expire(node);
	if (status)
		return;
	name_set(rq->mount, dir, name, NULL, true);
	/* Another client may have put something else under the old name. */
	if (node)
		name_set(rq->mount, to_dir, to_name, node,
			 dir->generation == generation);
	if (lent)
		kernel_name_moved(name_find(rq->mount, to_dir, to_name),
				  only_loan);
}

void entry_removed(struct request *rq, struct node *node, struct node *dir,
		   const char *name, int status)
{
	entries_changed(rq, dir, &rq->result.dir, name, status);
	if (node)
		node_expire(node);
	if (!status)
		name_set(rq->mount, dir, name, NULL, true);
}

struct node *entry_node(struct mount *mount, struct node *dir, const char *name)
{
	const struct name *cached = name_find(mount, dir, name);

	return cached ? node_get(cached->node) : NULL;
}
