// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/inherit.h"

#include <errno.h>

#include "rpc/fs/adopt.h"
#include "tools/common/clock.h"
#include "tools/mount/backlog.h"
#include "tools/mount/board.h"
#include "tools/mount/handles.h"
#include "tools/mount/kernel-listings.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/loans.h"
#include "tools/mount/retries.h"

struct inheritance {
	struct mount *mount;
	enum request_fate fate;
	struct backlog backlog;
	struct fs_adoption adoption;
};

int inherit_ledger(struct mount *mount, struct rdmanfs *fs)
{
	int rc = ledger_take_over(mount->ledger) ?: nodes_inherit(mount);

	if (rc)
		return rc;
	mount->has_inherited = true;
	mount->has_evicted = true;
	mount->inherited_until = now_ns() + mount->board->longest_loan_ns;
	fs->lost_locks = mount->board->lost_locks;
	loans_inherit(mount);
	return nfs_resume_begin(fs);
}

/* See rollback.h. */
static void take_direct_write(const struct inheritance *inheritance,
			      struct kernel_inode *kernel,
			      const struct handle_record *record)
{
	if (!(record->flags & HANDLE_WRITE_EXTENDS) ||
	    !(record->flags & HANDLE_WRITE_FAILED ||
	      inheritance->fate == REQUESTS_FAILED))
		return;
	kernel->direct_write = (struct direct_write){
		.end = record->write_end,
		.least_size = record->write_least_size,
		.thread = record->write_thread,
		.extends = true,
		.failed = true,
	};
}

static void take_record(struct fs_file *file, struct handle_record *record)
{
	*kernel_file_of(file) = (struct kernel_file){
		.record = record,
		.node = record->node_id,
		.lost_writes = record->flags & HANDLE_LOST_WRITES,
		.uncached = record->flags & HANDLE_UNCACHED,
		.fills_pages = record->flags & HANDLE_FILLS_PAGES,
	};
	file->errors = (struct fs_error_marks){
		.write = record->errors_by_write,
		.close = record->errors_by_close,
		.fsync = record->errors_by_fsync,
	};
	record->state = nfs_file_state_record(file->handle);
	record->object = (uintptr_t)file;
}

static int adopt_file(struct inheritance *inheritance, struct fs_inode *inode,
		      struct handle_record *record)
{
	ledger_ref ref = ledger_ref_of(inheritance->mount->ledger, record);
	/* O_TRUNC would count the errors that the file has had as reported. */
	struct fs_file *file = fs_file_adopt(&inheritance->adoption, inode,
					     record->open_flags & ~O_TRUNC,
					     &record->cred, ref, record->state);

	if (!file)
		return -ENOMEM;
	take_record(file, record);
	take_direct_write(inheritance, kernel_of(inode), record);
	return 0;
}

static int adopt_dir(struct inheritance *inheritance, struct fs_inode *inode,
		     struct handle_record *record)
{
	struct fs_dir *dir = fs_dir_create(inode, &record->cred);

	if (!dir)
		return -ENOMEM;
	dir->upper = record;
	record->object = (uintptr_t)dir;
	kernel_listing_inherit(dir);
	if (backlog_has(&inheritance->backlog, record->unique))
		kernel_listing_close(dir);
	return 0;
}

static int adopt_all(struct inheritance *inheritance, uint8_t kind,
		     int (*adopt)(struct inheritance *inheritance,
				  struct fs_inode *inode,
				  struct handle_record *record))
{
	const struct mount *mount = inheritance->mount;
	struct handle_record *record;

	ledger_for_each(record, mount->ledger, kind) {
		struct fs_inode *inode =
			node_inode(mount, node_at(mount, record->node));
		int rc;

		/* Its requests will fail with ESTALE. */
		if (!inode || !ledger_cred_is_whole(&record->cred)) {
			fs_inode_put(inode);
			ledger_remove(mount->ledger, record);
			continue;
		}
		fs_hold(inode);
		rc = adopt(inheritance, inode, record);
		fs_unhold(inode);
		fs_inode_put(inode);
		if (rc)
			return rc;
	}
	return 0;
}

/* The kernel would report a mapped write that it lost to one caller only. */
static void review_file(const struct inheritance *inheritance,
			struct fs_file *file)
{
	const struct handle_record *record = kernel_file_of(file)->record;
	struct fs_inode *inode = fs_inode_get(file->inode);

	fs_hold(inode);
	if (inheritance->fate == REQUESTS_FAILED &&
	    node_of(inode->stub)->flags & NODE_TAKES_MAPPED_WRITES)
		fs_count_error(inode, -EIO);
	node_set_flag(inode, NODE_TAKES_MAPPED_WRITES, false);
	if (record->flags & HANDLE_RELEASED ||
	    backlog_has(&inheritance->backlog, record->unique))
		handle_release(file);
	else
		kernel_pages_catch_up(inode);
	fs_unhold(inode);
	fs_inode_put(inode);
}

static int adopt_files(struct inheritance *inheritance)
{
	const struct nfs_heirs *files = &inheritance->adoption.files;
	int rc = adopt_all(inheritance, RECORD_FILE, adopt_file);

	rc = rc	   ?:
		     fs_adopt_rest(inheritance->mount->cache,
				   &inheritance->adoption);
	for (size_t i = 0; i < files->count && !rc; i++)
		review_file(inheritance, files->each[i].object);
	fs_adoption_clear(&inheritance->adoption);
	return rc;
}

int inherit_callers(struct mount *mount, enum request_fate fate)
{
	struct inheritance inheritance = { .mount = mount, .fate = fate };
	int rc = backlog_read(mount, fate == REQUESTS_KEPT,
			      &inheritance.backlog);

	rc = rc ?: adopt_files(&inheritance);
	rc = rc ?: adopt_all(&inheritance, RECORD_DIR, adopt_dir);
	if (rc)
		return rc;
	retries_inherit(mount, &inheritance.backlog);
	rc = backlog_begin(mount, &inheritance.backlog);
	ledger_adopted(mount->ledger);
	return rc;
}
