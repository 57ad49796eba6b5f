// SPDX-License-Identifier: BSD-3-Clause
/* An external engine for fio, on librdmanfs. See fio-rdmanfs(7). */
#include "tools/fio/job.h"

#include <optgroup.h>

#include "tools/fio/file.h"
#include "tools/fio/layout.h"
#include "tools/fio/queue.h"

static struct fio_option options[] = {
	{ .name = "rdmanfs_target",
	  .lname = "rdmanfs target",
	  .help = "The folder that holds the files: SERVER:/PATH or nfs://SERVER[:PORT]/PATH",
	  .type = FIO_OPT_STR_STORE,
	  .off1 = offsetof(struct job_options, target),
	  .category = FIO_OPT_C_ENGINE,
	  .group = FIO_OPT_G_INVALID },
	{ .name = "rdmanfs_options",
	  .lname = "rdmanfs options",
	  .help = "A list as in mount.rdmanfs(8), such as vers=4.2,nconnect=4",
	  .type = FIO_OPT_STR_STORE,
	  .off1 = offsetof(struct job_options, options),
	  .category = FIO_OPT_C_ENGINE,
	  .group = FIO_OPT_G_INVALID },
	{ .name = NULL },
};

static const char *find_unsupported(struct thread_data *td)
{
	if (td_trim(td) || td->o.trim_percentage)
		return "trimming is not supported";
	if (td->o.pre_read)
		return "pre_read is not supported: no data is cached";
	if (td->o.file_lock_mode != FILE_LOCK_NONE)
		return "lockfile is not supported";
	if (td->o.zone_mode == ZONE_MODE_ZBD)
		return "zonemode=zbd is not supported";
	if (td->o.io_submit_mode == IO_MODE_OFFLOAD)
		return "io_submit_mode=offload is not supported";
	if (fio_option_is_set(&td->o, mem_type))
		return "iomem is not supported: the buffers are the library's";
	if (td_max_bs(td) > INT_MAX)
		return "a block must be smaller than 2 GiB";
	return NULL;
}

/*
 * Unless create_serialize is off this runs before fio forks the job, which can
 * inherit no client. So it has one of its own, for that long.
 */
static int set_up(struct thread_data *td)
{
	const char *unsupported = find_unsupported(td);
	struct rdmanfs_fs *fs = NULL;
	int failed;

	if (unsupported)
		return job_fail(td, -EINVAL, "%s", unsupported);
	/* Every close syncs; fio would also call fsync(2), on no descriptor. */
	td->o.end_fsync |= td->o.fsync_on_close;
	td->o.fsync_on_close = 0;

	if (job_of(td))
		return layout_files(td, job_of(td)->fs);
	if (job_connect(td, &fs))
		return 1;
	failed = layout_files(td, fs);
	return job_disconnect(td, fs) || failed;
}

static int start(struct thread_data *td)
{
	struct rdmanfs_fs *fs = NULL;
	struct job *job;

	if (job_connect(td, &fs))
		return 1;
	job = malloc(sizeof(*job));
	if (job)
		*job = (struct job){ .fs = fs, .queue = queue_create(td, fs) };
	if (!job || !job->queue) {
		free(job);
		job_disconnect(td, fs);
		return job_fail(td, -ENOMEM, "out of memory");
	}
	td->io_ops_data = job;
	return 0;
}

static int finish_start(struct thread_data *td)
{
	/* fio goes on after it has failed to get buffers. */
	if (td->error)
		return 1;
	/* No hook follows a late set-up, so that is done now. */
	if (!td->o.create_serialize && setup_files(td))
		return 1;
	td->o.create_serialize = 1;
	layout_publish_sizes(td);
	return 0;
}

static void stop(struct thread_data *td)
{
	struct job *job = job_of(td);

	if (!job)
		return;
	job_disconnect(td, job->fs);
	queue_destroy(job->queue);
	free(job);
}

static int allocate_buffers(struct thread_data *td, size_t size)
{
	void *buffers;
	int rc = rdmanfs_fs_buffer_alloc(job_of(td)->fs, size, &buffers);

	if (rc)
		return job_fail(td, rc, "%s", rdmanfs_last_error());
	td->orig_buffer = buffers;
	return 0;
}

static void free_buffers(struct thread_data *td)
{
	if (!td->orig_buffer)
		return;
	queue_drain(job_of(td)->queue);
	rdmanfs_fs_buffer_release(job_of(td)->fs, td->orig_buffer);
}

static struct ioengine_ops engine = {
	.name = "rdmanfs",
	.version = FIO_IOOPS_VERSION,
	.flags = FIO_DISKLESSIO | FIO_NODISKUTIL | FIO_ASYNCIO_SETS_ISSUE_TIME,
	.options = options,
	.option_struct_size = sizeof(struct job_options),
	.setup = set_up,
	.init = start,
	.post_init = finish_start,
	.cleanup = stop,
	.iomem_alloc = allocate_buffers,
	.iomem_free = free_buffers,
	.open_file = file_open,
	.close_file = file_close,
	.unlink_file = file_unlink,
	.io_u_init = queue_adopt,
	.queue = queue_add,
	.commit = queue_commit,
	.getevents = queue_reap,
	.event = queue_reaped,
};

/* What fio looks for in the file. */
__attribute__((visibility("default"))) void
get_ioengine(struct ioengine_ops **ops);

/* fio's structures change more often than the version that it checks. */
void get_ioengine(struct ioengine_ops **ops)
{
	if (strcmp(fio_version_string, FIO_RELEASE) == 0)
		*ops = &engine;
	else
		log_err("fio: rdmanfs: the engine was built for %s, and this is %s\n",
			FIO_RELEASE, fio_version_string);
}
