// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/session.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "rpc/fs/ranges.h"
#include "rpc/fs/xattr.h"
#include "tools/common/message.h"
#include "tools/common/util.h"
#include "tools/mount/board.h"
#include "tools/mount/buffers.h"
#include "tools/mount/ops.h"
#include "tools/mount/uncached.h"
#include "tools/mount/unopened.h"

/*
 * Read-ahead, direct I/O and write-back in flight. RELEASE counts too, and must
 * not wait behind them, so the limit is the highest; buffers.h has our own.
 */
#define MAX_BACKGROUND UINT16_MAX
/* Past this the kernel puts off what can wait. */
#define CONGESTION_THRESHOLD 1024
#define DIRTY_PERCENT 50 /* of what the machine allows */
#define MINOR_EXPIRES_NAMES 38 /* of FUSE's protocol: Linux 6.2 */
#define MINOR_HEEDS_EEXIST 39 /* 6.6 then doubts that the name is absent */
#define MINOR_HAS_IO_MODES 40 /* 6.9 keeps shared writes and pages apart */
/* From 6.9 to 6.12.9, an OPENDIR keeps the pages whatever its flags say. */
#define FIRST_MINOR_KEEPS_LISTINGS 40
#define LAST_MINOR_KEEPS_LISTINGS 41

static void op_init(void *context, struct fuse_conn_info *conn)
{
	struct mount *mount = context;
	unsigned int want = FUSE_CAP_ASYNC_READ | FUSE_CAP_ASYNC_DIO;

	if (!mount->settings->kernel_opens)
		want |= FUSE_CAP_ATOMIC_O_TRUNC;
	/*
	 * The first has each read(2) check the attributes, but the kernel then
	 * drops a file's pages at every new mtime, those of our writes too.
	 */
	want |= mount->reads_check ? FUSE_CAP_AUTO_INVAL_DATA :
				     FUSE_CAP_EXPLICIT_INVAL_DATA;
	/* A default ACL takes the place of the umask. */
	want |= FUSE_CAP_DONT_MASK | FUSE_CAP_CACHE_SYMLINKS;
	if (mount->cache->settings.readdir_plus)
		want |= FUSE_CAP_READDIRPLUS;
	if (mount->settings->writeback)
		want |= FUSE_CAP_WRITEBACK_CACHE;
	/* Without these the kernel locks by itself, for this host only. */
	if (!mount->settings->local_fcntl)
		want |= FUSE_CAP_POSIX_LOCKS;
	if (!mount->settings->local_flock)
		want |= FUSE_CAP_FLOCK_LOCKS;
	conn->want = want & conn->capable;
	conn->max_write = (unsigned int)buffers_io_size(mount->buffers);
	conn->max_readahead =
		MIN(conn->max_readahead, mount->settings->read_ahead);
	conn->max_background = MAX_BACKGROUND;
	conn->congestion_threshold = CONGESTION_THRESHOLD;
	conn->time_gran = 1;
	mount->can_lend_absence = conn->proto_minor >= MINOR_HEEDS_EEXIST;
	mount->may_keep_listings =
		conn->proto_minor >= FIRST_MINOR_KEEPS_LISTINGS &&
		conn->proto_minor <= LAST_MINOR_KEEPS_LISTINGS;
	mount->can_expire_names = conn->proto_minor >= MINOR_EXPIRES_NAMES;
	/* With "writeback" such writes would leave the kernel's times behind.
	 */
	mount->can_share_writes = conn->proto_minor >= MINOR_HAS_IO_MODES &&
				  !mount->settings->writeback;
}

/*
 * libfuse 3.14 never sends these flags. Without the first, callers queue on a
 * directory where they cannot be killed. Without the second, the kernel clears
 * set-id bits by a chmod that the server refuses to a writer. Without the
 * third, it asks for "security.capability" before every write.
 */
static ssize_t device_writev(int fd, struct iovec *iov, int count,
			     void *context)
{
	const struct mount *mount = context;

	/* An earlier daemon has answered INIT; only libfuse has yet to see it.
	 */
	if (!mount->initialised && mount->has_inherited)
		return ((const struct fuse_out_header *)iov[0].iov_base)->len;
	if (!mount->initialised && count > 1) {
		((struct fuse_init_out *)iov[1].iov_base)->flags |=
			FUSE_PARALLEL_DIROPS | FUSE_HANDLE_KILLPRIV |
			FUSE_HANDLE_KILLPRIV_V2;
		uncached_init(mount, iov[1].iov_base);
	}
	return writev(fd, iov, count);
}

static ssize_t device_read(int fd, void *buffer, size_t size, void *context)
{
	(void)context;
	return read(fd, buffer, size);
}

static struct fuse_session *create_session(struct mount *mount)
{
	struct fuse_lowlevel_ops ops = { .init = op_init };
	char *argv[] = { "mount.rdmanfs", NULL };
	struct fuse_args args = FUSE_ARGS_INIT(1, argv);
	struct fuse_session *session;

	add_lookup_ops(&ops);
	add_attr_ops(&ops);
	add_name_ops(&ops);
	add_dir_ops(&ops);
	add_open_ops(&ops);
	add_read_ops(&ops);
	add_write_ops(&ops);
	add_lock_ops(&ops);
	/* The kernel sends one that we lack only once, and then does without.
	 */
	if (fs_has_xattrs(mount->cache))
		add_xattr_ops(&ops);
	if (mount->settings->kernel_opens)
		add_unopened_ops(&ops);
	else if (fs_has_ranges(mount->cache))
		add_range_ops(&ops);
	session = fuse_session_new(&args, &ops, sizeof(ops), mount);
	fuse_opt_free_args(&args);
	return session;
}

/* The kernel queues it as it mounts. */
static size_t read_init(struct mount *mount, uint64_t *init)
{
	size_t room;
	void *request = receive_area(mount, &room);
	ssize_t size =
		request ? read(fuse_session_fd(mount->session), request, room) :
			  0;

	if (size > 0)
		memcpy(init, request,
		       MIN((size_t)size, sizeof(mount->board->init)));
	receive_area_release(mount);
	return MAX(size, 0);
}

static int answer_init(struct mount *mount)
{
	struct board *board = mount->board;
	uint64_t init[ARRAY_SIZE(board->init)];
	struct fuse_buf buf = { .size = sizeof(init), .mem = init };

	memcpy(init, board->init, sizeof(init));
	if (mount->has_inherited || read_init(mount, init))
		fuse_session_process_buf(mount->session, &buf);
	if (!init[0] || fuse_session_exited(mount->session))
		return fail(-EPROTO, "the kernel did not start FUSE");
	mount->initialised = true;
	if (!mount->has_inherited) {
		board->max_write = (uint32_t)buffers_io_size(mount->buffers);
		memcpy(board->init, init, sizeof(init));
	}
	return 0;
}

/* Only root may, and an older kernel lacks some of these. */
static void tune(const struct mount *mount, const char *name, size_t value)
{
	char path[64];
	int fd;

	(void)snprintf(path, sizeof(path), "/sys/class/bdi/%u:%u/%s",
		       major(mount->device), minor(mount->device), name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	dprintf(fd, "%zu\n", value);
	close(fd);
}

static void allow_dirty_pages(const struct mount *mount)
{
	/* FUSE's own limit is 1%, and puts writers to sleep well before it. */
	tune(mount, "max_ratio", DIRTY_PERCENT);
	tune(mount, "strict_limit", 0);
}

int session_open(struct mount *mount, int device)
{
	static const struct fuse_custom_io io = { .writev = device_writev,
						  .read = device_read };
	int rc;

	mount->device = mount->board->device;
	mount->session = create_session(mount);
	if (!mount->session ||
	    fuse_session_custom_io(mount->session, &io, device))
		return fail(-ENOMEM, "%s", strerror(ENOMEM));
	rc = answer_init(mount);
	if (!rc && mount->settings->writeback && !mount->has_inherited)
		allow_dirty_pages(mount);
	return rc;
}

void session_close(struct mount *mount)
{
	if (!mount->session)
		return;
	fuse_session_destroy(mount->session);
	mount->session = NULL;
}
