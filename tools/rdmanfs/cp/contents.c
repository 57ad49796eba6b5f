// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/contents.h"

#include <string.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/rdmanfs/cp/keep.h"
#include "tools/rdmanfs/cp/mark.h"
#include "tools/rdmanfs/cp/stop.h"
#include "tools/rdmanfs/cp/transfer.h"

/* What SIGKILL can cost --resume, of a large file. */
#define CHECKPOINT_NS (10 * NS_PER_SEC)
#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

struct job {
	struct item *item;
	const struct place *place;
	const struct stat *old;
	struct temporary temporary;
	bool is_resumed;
	bool needs_mode; /* it was not made with the one that it will have */
	struct transfer transfer;
};

/* As cp(1): the source's permissions, less the umask. */
static mode_t creation_mode(const struct job *job)
{
	const struct stat *st = &job->item->st;

	if (job->old || item_is_preserved(job->item))
		return PRIVATE_MODE;
	return S_ISREG(st->st_mode) ? st->st_mode & ACCESSPERMS : DEFFILEMODE;
}

/* The source */

/* What has become a FIFO must not block us. It updates item->st. */
static int open_source(struct item *item, struct file *file)
{
	bool streams = item_is_stream(item);
	int flags = O_RDONLY | (item->follows ? 0 : O_NOFOLLOW) |
		    (streams ? 0 : O_NONBLOCK);
	int rc = item->name ?
			 file_open(file, &item->from, item->name, flags, 0) :
			 file_open_standard(file, STDIN_FILENO);

	file->is_stream = streams;
	rc = rc ?: file_stat(file, &item->st);
	return !rc && streams != item_is_stream(item) ? -EAGAIN : rc;
}

/* Needs room for a byte more than its size. Returns whether it is all there. */
static bool read_source(const struct item *item, char *buffer)
{
	struct stat st;
	int count = file_read_whole(&item->from, item->name, item->follows,
				    buffer, (size_t)item->st.st_size + 1, &st);

	return count == item->st.st_size &&
	       identity_of(&st) == identity_of(&item->st);
}

/* A file that has only grown, as a log does, is whole as far as it was read. */
static int check_source(struct job *job)
{
	struct transfer *transfer = &job->transfer;
	struct item *item = job->item;
	struct file copied;
	struct stat now;
	bool agree;
	int rc;

	if (item_is_stream(item))
		return 0;
	transfer->blamed = SOURCE;
	rc = file_stat(&transfer->from, &now);
	if (rc)
		return rc;
	/* Files such as those of /proc do not know their size. */
	if (identity_of(&now) == identity_of(&item->st))
		return !item->from.fs || transfer->offset ==
						 (uint64_t)now.st_size ?
			       0 :
			       -EAGAIN;
	if (transfer->offset < (uint64_t)item->st.st_size)
		return -EAGAIN;
	agree = !file_open(&copied, job->place, job->temporary.name,
			   O_RDONLY | O_NOFOLLOW, 0) &&
		files_agree(item->copy, &transfer->from, &copied,
			    transfer->offset);
	file_close(&copied);
	return agree ? 0 : stop_check() ?: -EAGAIN;
}

/* Files that fit one block */

static int write_from(struct job *job, char *buffer)
{
	struct item *item = job->item;
	size_t size = (size_t)item->st.st_size;
	int rc;

	if (!read_source(item, buffer))
		return -EAGAIN;
	rc = file_write_new(job->place, job->temporary.name, buffer, size,
			    creation_mode(job));
	item_moved(item, size);
	return rc;
}

/* -EAGAIN leaves it to the long way, which also finds why it cannot be read. */
static int write_at_once(struct job *job)
{
	const struct item *item = job->item;
	struct block_pool *pool = &item->copy->pool;
	char small[SMALL_FILE_BYTES + 1];
	struct blocks blocks;
	int rc;

	if (item_is_stream(item) || job->is_resumed ||
	    looks_sparse(&item->st) || stays_on_server(item))
		return -EAGAIN;
	if (item->st.st_size <= SMALL_FILE_BYTES)
		return write_from(job, small);
	if ((uint64_t)item->st.st_size >= pool->block_size)
		return -EAGAIN;
	rc = blocks_take(pool, 1, 1, &blocks) ?:
						write_from(job, blocks.block[0]);
	blocks_return(pool, &blocks);
	return rc;
}

/* The long way */

static int open_temporary(struct job *job)
{
	struct temporary *temporary = &job->temporary;
	struct transfer *transfer = &job->transfer;
	struct item *item = job->item;
	mode_t mode = creation_mode(job);

	if (job->is_resumed && temporary->source == identity_of(&item->st) &&
	    !file_open(&transfer->to, job->place, temporary->name,
		       O_WRONLY | O_NOFOLLOW, 0)) {
		transfer->offset = temporary->offset;
		item_passed(item, temporary->offset);
		job->needs_mode = true;
		return 0;
	}
	if (job->is_resumed) {
		place_unlink(job->place, temporary->name);
		temporary_init(temporary, item->new_name);
	}
	job->needs_mode = (mode & PRIVATE_MODE) != PRIVATE_MODE;
	return file_open(&transfer->to, job->place, temporary->name,
			 O_WRONLY | O_CREAT | O_EXCL, mode | PRIVATE_MODE);
}

/* A FIFO can be opened only once, so it waits until there is a place for it. */
static int open_both(struct job *job)
{
	struct transfer *transfer = &job->transfer;
	bool streams = item_is_stream(job->item);
	int rc = streams ? open_temporary(job) : 0;

	if (rc)
		return rc;
	rc = open_source(job->item, &transfer->from);
	transfer->blamed = rc ? SOURCE : DESTINATION;
	return rc || streams ? rc : open_temporary(job);
}

static int checkpoint(struct job *job)
{
	struct transfer *transfer = &job->transfer;

	transfer->blamed = DESTINATION;
	if (item_is_stream(job->item) ||
	    transfer->offset == job->temporary.offset)
		return 0;
	return file_sync(&transfer->to) ?:
		       temporary_note_offset(&job->temporary, job->place,
					     identity_of(&job->item->st),
					     transfer->offset);
}

static int write_in_parts(struct job *job)
{
	struct transfer *transfer = &job->transfer;
	int rc = open_both(job);
	int closed;

	while (!rc && !transfer->at_end) {
		rc = transfer_run(transfer, now_ns() + CHECKPOINT_NS);
		if (!rc && !transfer->at_end)
			rc = checkpoint(job);
		else if (rc == -EINTR && job->item->copy->resume)
			checkpoint(job);
	}
	closed = file_close(&transfer->to);
	if (!rc) {
		transfer->blamed = DESTINATION;
		rc = closed ?: check_source(job);
	}
	file_close(&transfer->from);
	return rc;
}

/* Both ways */

/* Or a power cut could leave neither the old file nor the new. */
static int sync_replacement(const struct job *job)
{
	struct file file;
	int rc;

	if (!job->old || job->place->fs)
		return 0;
	rc = file_open(&file, job->place, job->temporary.name, O_RDONLY | O_NOFOLLOW, 0) ?:
		     file_sync(&file);
	file_close(&file);
	return rc;
}

static int install(struct job *job)
{
	const struct item *item = job->item;
	const char *name = job->temporary.name;
	int rc = sync_replacement(job);

	job->transfer.blamed = DESTINATION;
	if (rc)
		return rc;
	/* The signal may have ended whoever was writing to the pipe. */
	if (item_is_stream(item) && stop_check())
		return -EINTR;
	if (item_is_preserved(item)) {
		keep_source_attributes(item, job->place, name);
	} else {
		if (job->old)
			keep_old_attributes(item, name, job->old);
		keep_mark(item, name, job->needs_mode && !job->old);
	}
	return place_rename(job->place, name, item->new_name);
}

int contents_replace(struct item *item, const struct stat *old,
		     enum side *blamed)
{
	struct job job = {
		.item = item,
		.place = &item->folder->to,
		.old = old,
		.transfer = { .item = item,
			      .from = FILE_CLOSED,
			      .to = FILE_CLOSED,
			      .blamed = DESTINATION },
	};
	int rc;

	temporary_init(&job.temporary, item->new_name);
	job.is_resumed = leftovers_take(
		&item->folder->leftovers, job.place, item->new_name,
		item_is_stream(item) ? NULL : &item->st, &job.temporary);
	rc = write_at_once(&job);
	if (rc == -EAGAIN)
		rc = write_in_parts(&job);
	rc = rc ?: install(&job);
	if (rc &&
	    !(rc != -EAGAIN && item->copy->resume && job.temporary.offset))
		place_unlink(job.place, job.temporary.name);
	*blamed = job.transfer.blamed;
	return rc;
}

int contents_overwrite(struct item *item, enum side *blamed)
{
	struct transfer transfer = { .item = item,
				     .to = FILE_CLOSED,
				     .blamed = SOURCE };
	int rc = open_source(item, &transfer.from);
	int closed;

	if (!rc) {
		transfer.blamed = DESTINATION;
		rc = item->copy->to_stdout ?
			     file_open_standard(&transfer.to, STDOUT_FILENO) :
			     file_open(&transfer.to, &item->folder->to,
				       item->new_name, O_WRONLY | O_TRUNC, 0);
		transfer.to.is_stream = !transfer.to.fs;
	}
	rc = rc ?: transfer_run(&transfer, UINT64_MAX);
	closed = file_close(&transfer.to);
	file_close(&transfer.from);
	*blamed = rc ? transfer.blamed : DESTINATION;
	return rc ?: closed;
}

/* Comparing */

static bool small_file_is_there(const struct item *item)
{
	char source[SMALL_FILE_BYTES + 1], copy[SMALL_FILE_BYTES + 1];
	size_t size = (size_t)item->st.st_size;
	struct stat st;

	return file_read_whole(&item->folder->to, item->new_name, false, copy,
			       size + 1, &st) == (int)size &&
	       read_source(item, source) && !memcmp(source, copy, size);
}

bool contents_are_there(struct item *item)
{
	struct file source = FILE_CLOSED, copy = FILE_CLOSED;
	uint64_t identity = identity_of(&item->st);
	struct stat now;
	bool agree;

	if (item->st.st_size <= SMALL_FILE_BYTES)
		return small_file_is_there(item);
	agree = !file_open(&copy, &item->folder->to, item->new_name,
			   O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0) &&
		!open_source(item, &source) &&
		files_agree(item->copy, &source, &copy,
			    (uint64_t)item->st.st_size) &&
		!file_stat(&source, &now) && identity_of(&now) == identity;
	file_close(&source);
	file_close(&copy);
	return agree;
}
