// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/handles.h"

#include "rpc/fs/lasting.h"

#define SERIAL_SHIFT 32

static struct handle_record *record_create(const struct request *rq,
					   struct fs_inode *inode, void *object)
{
	struct mount *mount = mount_of(inode);
	struct handle_record *record =
		node_obtain(inode) ? NULL :
				     ledger_add(mount->ledger, sizeof(*record));

	if (!record)
		return NULL;
	record->serial = mount->handle_serial++;
	record->node = node_ref(inode);
	record->unique = rq->unique;
	record->object = (uintptr_t)object;
	return record;
}

static uint64_t publish(const struct mount *mount, struct handle_record *record,
			uint8_t kind)
{
	ledger_publish(record, kind);
	return (uint64_t)record->serial << SERIAL_SHIFT |
	       ledger_ref_of(mount->ledger, record);
}

uint64_t handle_for_file(const struct request *rq, struct fs_file *file)
{
	struct handle_record *record = record_create(rq, file->inode, file);
	const struct mount *mount = mount_of(file->inode);

	if (!record)
		return 0;
	record->state = nfs_file_state_record(file->handle);
	record->cred = file->cred;
	kernel_file_of(file)->record = record;
	file->handle->record = ledger_ref_of(mount->ledger, record);
	handle_note(file);
	return publish(mount, record, RECORD_FILE);
}

uint64_t handle_for_dir(const struct request *rq, struct fs_dir *dir)
{
	struct handle_record *record = record_create(rq, dir->inode, dir);

	if (!record)
		return 0;
	record->cred = dir->cred;
	dir->upper = record;
	return publish(mount_of(dir->inode), record, RECORD_DIR);
}

static void *object_of(const struct mount *mount, uint64_t handle, uint8_t kind)
{
	const struct handle_record *record = ledger_at(
		mount->ledger, (ledger_ref)handle, kind, sizeof(*record));

	if (!record || record->serial != handle >> SERIAL_SHIFT)
		return NULL;
	return record_pointer(record->object);
}

struct fs_file *file_of_handle(const struct mount *mount, uint64_t handle)
{
	return object_of(mount, handle, RECORD_FILE);
}

struct fs_dir *dir_of_handle(const struct mount *mount, uint64_t handle)
{
	return object_of(mount, handle, RECORD_DIR);
}

static void set_flag(struct handle_record *record, uint8_t flag, bool on)
{
	if (on != !!(record->flags & flag))
		record->flags ^= flag;
}

void handle_note(const struct fs_file *file)
{
	const struct kernel_file *kernel = kernel_file_of(file);
	struct handle_record *record = kernel->record;

	if (!record)
		return;
	record->open_flags = file->flags;
	record->node_id = kernel->node;
	record->errors_by_write = (uint16_t)file->errors.write;
	record->errors_by_close = (uint16_t)file->errors.close;
	record->errors_by_fsync = (uint16_t)file->errors.fsync;
	set_flag(record, HANDLE_UNCACHED, kernel->uncached);
	set_flag(record, HANDLE_FILLS_PAGES, kernel->fills_pages);
	set_flag(record, HANDLE_LOST_WRITES, kernel->lost_writes);
	node_note(file->inode);
}

void handle_note_direct_write(const struct fs_file *file)
{
	const struct direct_write *call = &kernel_of(file->inode)->direct_write;
	struct handle_record *record = kernel_file_of(file)->record;

	record->open_flags = file->flags;
	record->write_end = call->end;
	record->write_least_size = call->least_size;
	record->write_thread = call->thread;
	set_flag(record, HANDLE_WRITE_EXTENDS, call->extends);
	set_flag(record, HANDLE_WRITE_FAILED, call->failed);
}

void handle_release(struct fs_file *file)
{
	struct handle_record *record = kernel_file_of(file)->record;
	struct fs_inode *inode = file->inode;

	fs_hold(inode);
	record->flags |= HANDLE_RELEASED;
	record->object = 0;
	fs_file_release(file);
	fs_unhold(inode);
}

void handle_file_closed(struct fs_file *file)
{
	ledger_remove(mount_of(file->inode)->ledger,
		      kernel_file_of(file)->record);
	kernel_file_of(file)->record = NULL;
}

void handle_dir_closed(struct fs_dir *dir)
{
	ledger_remove(mount_of(dir->inode)->ledger, record_of_dir(dir));
}
