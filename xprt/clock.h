/* SPDX-License-Identifier: BSD-3-Clause */
/* The one source of time for deadlines and statistics. */
#ifndef XPRT_CLOCK_H
#define XPRT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MSEC 1000000ULL
#define SEC 1000000000ULL
#define NEVER UINT64_MAX

/* 1, unless a test has made time run faster before opening a client. */
extern unsigned int xprt_clock_rate __attribute__((visibility("hidden")));

static inline unsigned int clock_rate(void)
{
	return __atomic_load_n(&xprt_clock_rate, __ATOMIC_RELAXED);
}

static inline uint64_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return ((uint64_t)now.tv_sec * SEC + (uint64_t)now.tv_nsec) *
	       clock_rate();
}

/* A time-out for epoll_wait(), rounded up. */
int clock_ms_until(uint64_t due);
/* A deadline for the functions that wait on CLOCK_MONOTONIC. */
struct timespec clock_timespec(uint64_t due);

#endif
