// SPDX-License-Identifier: BSD-3-Clause
#include "tools/fio/job.h"

#include <stdarg.h>

#include "tools/common/text.h"

int job_fail(struct thread_data *td, int status, const char *format, ...)
{
	char cause[TEXT_MAX];
	va_list args;

	if (td->error)
		return 1;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	log_err("fio: rdmanfs: %s: %s\n", TEXT_SAFE(td->o.name),
		TEXT_SAFE(cause));
	td_verror(td, -status, "rdmanfs");
	return 1;
}

int job_connect(struct thread_data *td, struct rdmanfs_fs **fs)
{
	const struct job_options *given = td->eo;
	int rc;

	if (!given->target || !*given->target)
		return job_fail(td, -EINVAL,
				"give rdmanfs_target=SERVER:/EXPORT; "
				"file names are paths below it");
	rc = rdmanfs_fs_connect(given->target, given->options, 0, fs);
	return rc ? job_fail(td, rc, "%s", rdmanfs_last_error()) : 0;
}

int job_disconnect(struct thread_data *td, struct rdmanfs_fs *fs)
{
	int rc = rdmanfs_fs_disconnect(fs);

	return rc ? job_fail(td, rc, "writes were lost: %s", strerror(-rc)) : 0;
}
