// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/inherited.h"

#include <errno.h>
#include <pthread.h>

#include "rpc/nfs/core/error.h"

unsigned int nfs_fork_generation;

static void next_generation(void)
{
	nfs_fork_generation++;
}

__attribute__((constructor)) static void count_forks(void)
{
	pthread_atfork(NULL, NULL, next_generation);
}

int nfs_refuse_inherited(void)
{
	return nfs_fail(
		-ECHILD,
		"the export was attached before fork(): attach it again in this process");
}
