// SPDX-License-Identifier: BSD-3-Clause
/* The engine for a path on any mounted file system: io_uring. */
#include "tools/rpcbench/engine-ops.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <urcu/list.h>

#include "tools/common/clock.h"

/* Or an NFS client would answer from its attribute cache. */
#define STATX_FROM_SERVER (AT_EMPTY_PATH | AT_STATX_FORCE_SYNC)

struct local_buffer {
	struct cds_list_head link;
	void *memory;
};

struct local_engine {
	struct engine base;
	int fd;
	bool has_ring;
	struct io_uring ring;
	struct cds_list_head buffers;
	struct statx discarded; /* every ENGINE_GETATTR lands here */
	const char *target; /* lent */
	char draft[PATH_MAX];
	char path[PATH_MAX]; /* canonical */
};

static struct local_engine *to_local(struct engine *engine)
{
	return (struct local_engine *)engine;
}

static int local_check(const struct engine_config *config)
{
	if (config->open_mode == ENGINE_NO_FILE)
		return engine_fail(-EINVAL,
				   "%s is a local path: null needs a SERVER",
				   config->target);
	return 0;
}

static const char *path_of(struct engine *engine, bool draft)
{
	return draft ? to_local(engine)->draft : to_local(engine)->target;
}

static int local_look(struct engine *engine, bool draft, uint64_t *size)
{
	struct statx found;

	if (statx(AT_FDCWD, path_of(engine, draft), AT_STATX_FORCE_SYNC,
		  STATX_TYPE | STATX_SIZE, &found))
		return -errno;
	*size = found.stx_size;
	return found.stx_mode;
}

static int local_close_file(struct engine *engine)
{
	int fd = to_local(engine)->fd;

	to_local(engine)->fd = -1;
	return fd >= 0 && close(fd) ? -errno : 0;
}

static int local_unlink(struct engine *engine, bool draft)
{
	return unlink(path_of(engine, draft)) ? -errno : 0;
}

static int local_open_file(struct engine *engine,
			   const struct engine_config *config, bool draft,
			   int flags)
{
	struct local_engine *local = to_local(engine);
	const char *path = path_of(engine, draft);

	if (config->io_mode == ENGINE_STABLE && flags & O_RDWR)
		flags |= O_DSYNC;
	local->fd = open(path, flags | O_CLOEXEC, 0644);
	if (local->fd < 0 || !realpath(path, local->path))
		return engine_fail(-errno, "cannot %s %s: %m",
				   flags & O_CREAT ? "create" : "open",
				   config->target);
	if (config->io_mode == ENGINE_BUFFERED ||
	    config->open_mode == ENGINE_ATTRIBUTES)
		return 0;

	/* An open() that refused O_DIRECT would leave the new file behind. */
	if (!fcntl(local->fd, F_SETFL, O_DIRECT))
		return 0;
	if (flags & O_CREAT)
		unlink(path);
	return engine_fail(-EINVAL, "%s: its file system refuses O_DIRECT",
			   config->target);
}

/* NFS has no RENAME_NOREPLACE, and some FUSE file systems no links either. */
static int local_name_draft(struct engine *engine)
{
	struct local_engine *local = to_local(engine);

	if (!renameat2(AT_FDCWD, local->draft, AT_FDCWD, local->target,
		       RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL)
		return -errno;
	if (!link(local->draft, local->target))
		return local_unlink(engine, true);
	if (errno == EEXIST)
		return -EEXIST;
	return rename(local->draft, local->target) ? -errno : 0;
}

static int local_open(struct engine *engine, const struct engine_config *config)
{
	struct local_engine *local = to_local(engine);
	int rc;

	local->fd = -1;
	CDS_INIT_LIST_HEAD(&local->buffers);
	rc = io_uring_queue_init(config->depth, &local->ring, 0);
	if (rc)
		return engine_fail(rc, "a local path needs io_uring: %s",
				   strerror(-rc));
	local->has_ring = true;
	local->target = config->target;
	engine_draft_path(config->target, local->draft);
	return 0;
}

static void destroy_buffer(struct local_buffer *buffer)
{
	cds_list_del(&buffer->link);
	free(buffer->memory);
	free(buffer);
}

static int local_close(struct engine *engine)
{
	struct local_engine *local = to_local(engine);
	struct local_buffer *buffer, *next;

	if (local->has_ring)
		io_uring_queue_exit(&local->ring);
	cds_list_for_each_entry_safe(buffer, next, &local->buffers, link)
		destroy_buffer(buffer);
	return local_close_file(engine);
}

static int local_buffer_alloc(struct engine *engine, size_t size, void **memory)
{
	struct local_buffer *buffer = malloc(sizeof(*buffer));

	if (!buffer || posix_memalign(&buffer->memory, getpagesize(), size)) {
		free(buffer);
		return engine_fail(-ENOMEM,
				   "no memory for %zu bytes of buffers", size);
	}
	cds_list_add(&buffer->link, &to_local(engine)->buffers);
	*memory = buffer->memory;
	return 0;
}

static void local_buffer_free(struct engine *engine, void *memory)
{
	struct local_buffer *buffer;

	cds_list_for_each_entry(buffer, &to_local(engine)->buffers, link) {
		if (buffer->memory == memory) {
			destroy_buffer(buffer);
			return;
		}
	}
}

/* Also queues the rest of a transfer that came back short. */
static int local_submit(struct engine *engine, struct engine_op *op)
{
	struct local_engine *local = to_local(engine);
	struct io_uring_sqe *sqe = io_uring_get_sqe(&local->ring);
	uint32_t moved = op->moved;

	if (!sqe)
		return -EAGAIN;
	switch (op->kind) {
	default:
		io_uring_prep_nop(sqe);
		break;
	case ENGINE_GETATTR:
		io_uring_prep_statx(sqe, local->fd, "", STATX_FROM_SERVER,
				    STATX_BASIC_STATS, &local->discarded);
		break;
	case ENGINE_READ:
		io_uring_prep_read(sqe, local->fd, (char *)op->buffer + moved,
				   op->count - moved, op->offset + moved);
		break;
	case ENGINE_WRITE:
		io_uring_prep_write(sqe, local->fd, (char *)op->buffer + moved,
				    op->count - moved, op->offset + moved);
		break;
	}
	io_uring_sqe_set_data(sqe, op);
	return 0;
}

static void complete(struct engine_op *op, int result)
{
	if (result > 0) {
		op->moved += result;
		result = 0;
		if (op->moved < op->count) {
			result = local_submit(op->engine, op);
			if (!result)
				return;
		}
	} else if (!result && op->kind == ENGINE_WRITE && op->count) {
		result = -EIO;
	}
	op->done(op, result ? result : (int)op->moved);
}

static int local_wait(struct engine *engine, int64_t timeout_ns)
{
	struct io_uring *ring = &to_local(engine)->ring;
	const struct timespec span = ns_timespec(timeout_ns);
	struct __kernel_timespec timeout = { span.tv_sec, span.tv_nsec };
	struct io_uring_cqe *cqe;
	int rc = io_uring_submit_and_wait_timeout(
		ring, &cqe, 1, timeout_ns < 0 ? NULL : &timeout, NULL);
	int count = 0;

	if (rc < 0 && rc != -ETIME && rc != -EINTR)
		return rc;
	while (!io_uring_peek_cqe(ring, &cqe)) {
		struct engine_op *op = io_uring_cqe_get_data(cqe);
		int result = cqe->res;

		io_uring_cqe_seen(ring, cqe);
		complete(op, result);
		count++;
	}
	return count;
}

static int local_sync(struct engine *engine)
{
	return fdatasync(to_local(engine)->fd) ? -errno : 0;
}

static int local_file_size(struct engine *engine, uint64_t *size)
{
	struct statx attributes;

	if (statx(to_local(engine)->fd, "", STATX_FROM_SERVER, STATX_SIZE,
		  &attributes))
		return -errno;
	*size = attributes.stx_size;
	return 0;
}

static int local_drop_cache(struct engine *engine)
{
	return -posix_fadvise(to_local(engine)->fd, 0, 0, POSIX_FADV_DONTNEED);
}

static bool is_under(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") ? strlen(directory) : 0;

	return !strncmp(path, directory, length) &&
	       (path[length] == '/' || !path[length]);
}

static void copy_option(const struct mntent *mount, const char *name,
			char *value, size_t size)
{
	const char *option = hasmntopt(mount, name);
	const char *text = option ? option + strlen(name) : "";

	text += *text == '=';
	snprintf(value, size, "%.*s", (int)strcspn(text, ","), text);
}

void engine_describe_path(const char *canonical, struct engine_info *info)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char strings[3 * PATH_MAX];
	struct mntent mount;

	snprintf(info->transport, sizeof(info->transport), "local");
	if (!mounts)
		return;
	/* A later mount hides an earlier one. */
	while (getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		if (!is_under(canonical, mount.mnt_dir))
			continue;
		snprintf(info->file_system, sizeof(info->file_system), "%s",
			 mount.mnt_type);
		copy_option(&mount, "proto", info->mount_proto,
			    sizeof(info->mount_proto));
		copy_option(&mount, "vers", info->version,
			    sizeof(info->version));
	}
	endmntent(mounts);
}

static void local_info(struct engine *engine, struct engine_info *info)
{
	engine_describe_path(to_local(engine)->path, info);
}

const struct engine_ops engine_local_ops = {
	.size = sizeof(struct local_engine),
	.check = local_check,
	.open = local_open,
	.close = local_close,
	.look = local_look,
	.open_file = local_open_file,
	.close_file = local_close_file,
	.name_draft = local_name_draft,
	.unlink = local_unlink,
	.buffer_alloc = local_buffer_alloc,
	.buffer_free = local_buffer_free,
	.submit = local_submit,
	.wait = local_wait,
	.sync = local_sync,
	.file_size = local_file_size,
	.drop_cache = local_drop_cache,
	.info = local_info,
};
