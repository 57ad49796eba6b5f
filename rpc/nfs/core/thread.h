/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_NFS_THREAD_H
#define RPC_NFS_THREAD_H

#include <pthread.h>
#include <signal.h>

static inline int nfs_spawn(pthread_t *thread, void *(*run)(void *),
			    void *argument, const char *name)
{
	sigset_t all, old;
	int rc;

	/* Signals are the application's. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	rc = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!rc)
		pthread_setname_np(*thread, name);
	return -rc;
}

#endif
