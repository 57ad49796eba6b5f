// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/sync.h"

#include <fcntl.h>

#include "tools/common/clock.h"
#include "tools/mount/log.h"

void node_count_error(struct node *node, int error)
{
	node->errors.latest = error;
	node->errors.count++;
	node_outdate(node);
}

void file_admit(struct open_file *file)
{
	struct write_errors *errors = &file->node->errors;

	/* Nothing is left of the file that the failed writes were meant for. */
	if (file->flags & O_TRUNC)
		errors->synced = errors->count;
	file->errors_by_write = errors->count;
	file->errors_by_close = errors->count;
	file->errors_by_fsync = errors->synced;
}

static int error_since(struct node *node, uint32_t count)
{
	if (count == node->errors.count)
		return 0;
	node->errors.reported = node->errors.count;
	return node->errors.latest;
}

void file_log_error(const struct open_file *file)
{
	struct node *node = file->node;
	int error = error_since(node, node->errors.reported);

	if (error)
		log_lost_writes(node->mount, node, error);
}

int file_error_for_write(struct open_file *file)
{
	int error = error_since(file->node, file->errors_by_write);

	file->errors_by_write = file->node->errors.count;
	return error;
}

int file_error_for_close(struct open_file *file)
{
	return error_since(file->node, file->errors_by_close);
}

int file_error_for_fsync(struct open_file *file)
{
	struct write_errors *errors = &file->node->errors;
	int error = error_since(file->node, file->errors_by_fsync);

	errors->synced = errors->count;
	file->errors_by_write = errors->count;
	file->errors_by_close = errors->count;
	file->errors_by_fsync = errors->count;
	return error;
}

void file_mark_dirty(struct open_file *file, uint64_t sent)
{
	if (!file->dirty) {
		file->node->writers++;
		file->dirtied_at = sent;
	}
	file->dirty = true;
	file->written_at = now_ns();
}

void file_mark_clean(struct open_file *file)
{
	if (file->dirty) {
		file->node->writers--;
		file->node->modified_at = now_ns();
	}
	file->dirty = false;
}

/*
 * The library tells each open file of an error. Collect it from all of them
 * now, or it would count as a new one after an fsync had reported it.
 */
static void sync_failed(struct open_file *failed, int error)
{
	struct open_file *file;

	node_count_error(failed->node, error);
	cds_list_for_each_entry(file, &failed->node->files, in_node)
		if (file != failed && file->refs && !file->dirty &&
		    file_allows(file, FILE_WRITES))
			file_mark_dirty(file, now_ns());
}

static void sync_next(struct request *rq);

static void synced(struct request *rq, int status)
{
	struct open_file *file = rq->syncing;

	if (status)
		sync_failed(file, status);
	file->synced_at = rq->sent;
	if (file->written_at < rq->sent)
		file_mark_clean(file);
	/* The attributes are those of a WRITE, which may be long past. */
	if (!status)
		node_update(rq->mount, file->node, &rq->result.object,
			    file->dirtied_at, NODE_MODIFIED);
	rq->attr_fetched = NULL;
	rq->must_complete = false;
	file->in_sync = false;
	/* The first starts the next sync, which serves the others too. */
	requests_release(&file->sync_queue, sync_next);
	file_put(file);
	sync_next(rq);
}

/*
 * One at a time: the library gives an error to one sync only, and another
 * that overtook it would report the lost data as safe.
 */
static void sync_file(struct request *rq, struct open_file *file)
{
	if (file->in_sync) {
		request_park(rq, &file->sync_queue);
		return;
	}
	file->in_sync = true;
	file_get(file);
	rq->syncing = file;
	rq->must_complete = true;
	request_sent(rq, rdmanfs_sync(file->handle, &rq->result,
				      request_file_call(rq, synced)));
}

static void sync_next(struct request *rq)
{
	struct open_file *file;

	cds_list_for_each_entry(file, &rq->subject->files, in_node) {
		if (file->dirty && file->synced_at < rq->order.since) {
			sync_file(rq, file);
			return;
		}
	}
	request_resume(rq, 0);
}

void need_synced(struct request *rq, struct node *node, step_fn next)
{
	rq->resume = next;
	rq->subject = node;
	rq->order.since = now_ns();
	sync_next(rq);
}
