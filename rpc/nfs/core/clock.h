/* SPDX-License-Identifier: BSD-3-Clause */
/* The monotonic clock. */
#ifndef RPC_NFS_CLOCK_H
#define RPC_NFS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_SEC UINT64_C(1000000000)

static inline uint64_t nfs_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SEC + (uint64_t)now.tv_nsec;
}

static inline uint64_t nfs_now_ms(void)
{
	return nfs_now_ns() / 1000000;
}

/* A lease also runs out while this machine is suspended. */
static inline uint64_t nfs_lease_clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

#endif
