// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/memlock.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's fixed inode number for it. */
#define INITIAL_USER_NAMESPACE 0xeffffffdU

/* A kernel without that file has no other user namespace. */
static bool in_initial_user_namespace(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/user", &namespace) ||
	       namespace.st_ino == INITIAL_USER_NAMESPACE;
}

/* Root in a rootless container has the capability, but to no effect. */
static bool may_lock_any_amount(void)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective &
		       CAP_TO_MASK(CAP_IPC_LOCK) &&
	       in_initial_user_namespace();
}

static size_t soft_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur > SIZE_MAX)
		return SIZE_MAX;
	return limit.rlim_cur;
}

size_t memlock_limit(void)
{
	return may_lock_any_amount() ? SIZE_MAX : soft_limit();
}

/* A limit of zero gives EPERM, and bnxt_re says EFAULT on Linux 6.1. */
bool memlock_may_explain(int error)
{
	return error == -ENOMEM || error == -EPERM || error == -EFAULT;
}

int memlock_blame(struct cause *cause, size_t needed)
{
	size_t limit = soft_limit();

	if (limit == SIZE_MAX)
		return cause->error;
	return cause_set(
		cause, -ENOMEM,
		"cannot lock %zu KiB more: the limit on locked memory (RLIMIT_MEMLOCK) is %zu KiB; raise it with 'ulimit -l', limits.conf or LimitMEMLOCK=",
		(needed + 1023) / 1024, limit / 1024);
}

int memlock_explain(struct cause *cause, size_t needed)
{
	int rc = cause_from_errno(cause, "ibv_reg_mr");

	return memlock_may_explain(rc) ? memlock_blame(cause, needed) : rc;
}
