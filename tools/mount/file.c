// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "tools/mount/need.h"
#include "tools/mount/silly.h"
#include "tools/mount/sync.h"

struct lock_owner {
	struct lock_owner *next;
	uint64_t id;
};

struct open_file *file_create(struct request *rq, int flags)
{
	struct open_file *file = calloc(1, sizeof(*file));

	if (!file)
		return NULL;
	file->flags = flags;
	file->cred = *request_cred(rq);
	CDS_INIT_LIST_HEAD(&file->in_mount);
	CDS_INIT_LIST_HEAD(&file->sync_queue);
	file->closer = request_create_internal(rq->mount);
	if (!file->closer) {
		free(file);
		return NULL;
	}
	return file;
}

void file_discard(struct open_file *file)
{
	for (struct lock_owner *next; file->lock_owners;
	     file->lock_owners = next) {
		next = file->lock_owners->next;
		free(file->lock_owners);
	}
	request_destroy(file->closer);
	free(file);
}

void node_count_open(struct mount *mount, struct node *node, int change)
{
	node->opens += change;
	silly_review(mount, node);
}

void file_attach(struct open_file *file, struct node *node)
{
	file->node = node;
	file->closer->node = node_get(node);
	file->closer->make.file = file;
	file->refs = 1;
	file_admit(file);
	cds_list_add_tail(&file->in_node, &node->files);
	node_count_open(node->mount, node, 1);
}

void file_hand_over(struct open_file *file)
{
	cds_list_add_tail(&file->in_mount, &file->node->mount->files);
}

void file_release(struct open_file *file)
{
	cds_list_del_init(&file->in_mount);
	file->closer->ticket = node_unsettle(file->node);
	node_count_open(file->closer->mount, file->node, -1);
	file_put(file);
}

static void closed(struct request *rq, int status)
{
	struct open_file *file = rq->make.file;
	struct node *node = file->node;

	(void)status;
	file_log_error(file);
	cds_list_del(&file->in_node);
	silly_review(rq->mount, node);
	node_settle(node, rq->ticket);
	file_discard(file);
}

static void synced_for_close(struct request *rq, int status)
{
	(void)status;
	file_put(rq->make.file);
}

void file_get(struct open_file *file)
{
	file->refs++;
}

/* It is synced while it can still be used, so that an fsync waits for that. */
void file_put(struct open_file *file)
{
	struct request *rq;

	if (!file || --file->refs)
		return;
	rq = file->closer;
	if (!file->closing && (file->dirty || file->lock_owners)) {
		file->closing = true;
		file_get(file);
		need_synced(rq, file->node, synced_for_close);
		return;
	}
	file_mark_clean(file);
	request_sent(
		rq, rdmanfs_close(file->handle, request_file_call(rq, closed)));
}

bool file_allows(const struct open_file *file, unsigned int uses)
{
	int access = file->flags & O_ACCMODE;

	return !((uses & FILE_READS) && access == O_WRONLY) &&
	       !((uses & FILE_WRITES) && access == O_RDONLY);
}

struct open_file *node_file_for(struct node *node, unsigned int uses)
{
	struct open_file *file;

	cds_list_for_each_entry(file, &node->files, in_node)
		if (!cds_list_empty(&file->in_mount) && file_allows(file, uses))
			return file;
	return NULL;
}

static struct lock_owner **find_owner(struct open_file *file, uint64_t id)
{
	struct lock_owner **link = &file->lock_owners;

	while (*link && (*link)->id != id)
		link = &(*link)->next;
	return link;
}

int file_add_lock_owner(struct open_file *file, uint64_t owner)
{
	struct lock_owner **link = find_owner(file, owner);

	if (!*link)
		*link = calloc(1, sizeof(**link));
	if (!*link)
		return -ENOLCK;
	(*link)->id = owner;
	return 0;
}

bool node_has_lock_owner(struct node *node, uint64_t owner)
{
	struct open_file *file;

	cds_list_for_each_entry(file, &node->files, in_node)
		if (*find_owner(file, owner))
			return true;
	return false;
}

void node_remove_lock_owner(struct node *node, uint64_t owner)
{
	struct open_file *file;

	cds_list_for_each_entry(file, &node->files, in_node) {
		struct lock_owner **link = find_owner(file, owner);
		struct lock_owner *entry = *link;

		if (entry)
			*link = entry->next;
		free(entry);
	}
}
