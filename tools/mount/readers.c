// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/readers.h"

#include <sys/param.h>

#include "rpc/fs/first-read.h"

#define CONVINCING_RUN 3

/* With the mount's lock, which the caller lets go of. */
static struct reader *lock_reader(const struct request *rq)
{
	struct mount *mount = mount_of(&rq->op);
	struct reader *reader =
		&mount->readers[(unsigned int)rq->pid % READER_SLOTS];

	pthread_mutex_lock(&mount->lock);
	if (reader->thread != rq->pid)
		*reader = (struct reader){ .thread = rq->pid };
	return reader;
}

static void unlock_reader(const struct request *rq)
{
	pthread_mutex_unlock(&mount_of(&rq->op)->lock);
}

void reader_found_name(const struct request *rq)
{
	struct reader *reader = lock_reader(rq);

	if (reader->awaited)
		reader->run = 0;
	if (S_ISREG(rq->op.child->attr.mode))
		reader->awaited = rq->op.child->stub;
	else if (reader->run)
		reader->run--;
	unlock_reader(rq);
}

void reader_opened_file(const struct request *rq, const struct fs_inode *inode)
{
	struct reader *reader = lock_reader(rq);

	if (reader->awaited == inode->stub) {
		reader->awaited = NULL;
		reader->run = MIN(reader->run + 1, CONVINCING_RUN);
		/* Sizes vary, so a larger one is forgotten slowly. */
		if (inode->attr.size <= FS_FIRST_READ_MAX)
			reader->size = MAX(inode->attr.size,
					   reader->size - reader->size / 8);
		else
			reader->size /= 2;
	}
	unlock_reader(rq);
}

bool reader_will_open(const struct request *rq, uint64_t *size)
{
	const struct reader *reader = lock_reader(rq);
	bool will = reader->run == CONVINCING_RUN && !reader->awaited;

	*size = reader->size;
	unlock_reader(rq);
	return will;
}
