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

#include "tools/common/message.h"
#include "tools/common/status.h"
#include "tools/common/util.h"
#include "tools/mount/buffers.h"
#include "tools/mount/kernel-mount.h"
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

static int add_kernel_options(const struct settings *settings, char **list)
{
	bool root = !geteuid();
	char *source;
	int rc;

	if (asprintf(&source, "fsname=%s", settings->source) < 0)
		return -1;
	rc = fuse_opt_add_opt_escaped(list, source) |
	     fuse_opt_add_opt(list, "subtype=" SUBTYPE);
	free(source);

	/* libfuse begins with nosuid and nodev, and holds users to them. */
	if (root)
		rc |= fuse_opt_add_opt(list, "suid");
	if (root && settings->devices)
		rc |= fuse_opt_add_opt(list, "dev");
	if (!settings->one_user)
		rc |= fuse_opt_add_opt(list, "allow_other");
	if (settings->kernel_checks_modes)
		rc |= fuse_opt_add_opt(list, "default_permissions");
	for (size_t i = 0; i < ARRAY_SIZE(generic_flags); i++)
		if (settings_flag(settings, generic_flags[i].name))
			rc |= fuse_opt_add_opt(list, generic_flags[i].name);
	return rc;
}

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
	want |= FUSE_CAP_CACHE_SYMLINKS;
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
 * libfuse 3.14 knows two flags that it never sends. Without the first, callers
 * queue on a directory where they cannot be killed. Without the second, the
 * kernel clears set-id bits by a chmod that the server refuses to a writer.
 */
static ssize_t device_writev(int fd, struct iovec *iov, int count,
			     void *context)
{
	const struct mount *mount = context;

	if (!mount->initialised && count > 1) {
		((struct fuse_init_out *)iov[1].iov_base)->flags |=
			FUSE_PARALLEL_DIROPS | FUSE_HANDLE_KILLPRIV;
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
	char *argv[] = { "mount.rdmanfs", "-o", NULL, NULL };
	struct fuse_args args = FUSE_ARGS_INIT(3, argv);
	struct fuse_session *session = NULL;

	add_lookup_ops(&ops);
	add_attr_ops(&ops);
	add_name_ops(&ops);
	add_dir_ops(&ops);
	add_open_ops(&ops);
	add_read_ops(&ops);
	add_write_ops(&ops);
	add_lock_ops(&ops);
	if (mount->settings->kernel_opens)
		add_unopened_ops(&ops);
	if (add_kernel_options(mount->settings, &argv[2]))
		message(LOG_ERR, "%s", strerror(ENOMEM));
	else
		session = fuse_session_new(&args, &ops, sizeof(ops), mount);
	fuse_opt_free_args(&args);
	free(argv[2]);
	return session;
}

static int answer_init(struct mount *mount)
{
	static const struct fuse_custom_io io = { .writev = device_writev,
						  .read = device_read };
	int fd = fuse_session_fd(mount->session);
	struct fuse_buf buf = { 0 };
	int rc = fuse_session_custom_io(mount->session, &io, fd);

	if (!rc)
		rc = fuse_session_receive_buf(mount->session, &buf);
	if (rc > 0)
		fuse_session_process_buf(mount->session, &buf);
	free(buf.mem);
	if (rc <= 0 || fuse_session_exited(mount->session))
		return fail(-EPROTO, "the kernel did not start FUSE");
	mount->initialised = true;
	if (fcntl(fd, F_SETFL, O_NONBLOCK))
		return fail(-errno, FUSE_DEVICE ": %s", strerror(errno));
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

int session_open(struct mount *mount)
{
	int rc;

	mount->session = create_session(mount);
	if (!mount->session ||
	    fuse_session_mount(mount->session, mount->settings->directory))
		return -EIO;
	rc = answer_init(mount);
	if (rc)
		return rc;
	rc = status_device(mount->settings->directory, &mount->device);
	if (rc)
		return fail(rc, "%s: %s", mount->settings->directory,
			    strerror(-rc));
	if (mount->settings->writeback)
		allow_dirty_pages(mount);
	return 0;
}

void session_close(struct mount *mount)
{
	if (!mount->session)
		return;
	fuse_session_unmount(mount->session);
	fuse_session_destroy(mount->session);
	mount->session = NULL;
}
