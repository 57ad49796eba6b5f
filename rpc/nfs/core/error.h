/* SPDX-License-Identifier: BSD-3-Clause */
/* The text behind rdmanfs_last_error(). */
#ifndef RPC_NFS_ERROR_H
#define RPC_NFS_ERROR_H

/*
 * Records this thread's message and returns the error, a negative errno. An
 * argument may be rdmanfs_last_error() itself, to put context around it.
 */
int nfs_fail(int error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
