// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/pages.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE (2UL << 20)

void *pages_map(size_t size, int numa_node)
{
	size_t slack = size >= HUGE_PAGE_SIZE ? HUGE_PAGE_SIZE : 0;
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *mapping, *pages;
	size_t lead;

	if (size > SIZE_MAX / 2)
		return NULL;
	size = (size + page - 1) / page * page;
	mapping = mmap(NULL, size + slack, PROT_READ | PROT_WRITE,
		       // cppcheck-suppress invalidFunctionArg ; it maps no file
		       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping == MAP_FAILED)
		return NULL;
	lead = slack ? -(uintptr_t)mapping & (HUGE_PAGE_SIZE - 1) : 0;
	pages = mapping + lead;
	if (lead)
		munmap(mapping, lead);
	if (slack) {
		munmap(pages + size, slack - lead);
		madvise(pages, size, MADV_HUGEPAGE);
	}
	/* Both are advice: the memory serves without them. */
	if (numa_node >= 0 && numa_node < LONG_BIT) {
		unsigned long nodes = 1UL << numa_node;

		syscall(SYS_mbind, pages, size, MPOL_PREFERRED, &nodes,
			LONG_BIT + 1, 0);
	}
	return pages;
}

void *pages_reserve(size_t size)
{
	void *pages =
		mmap(NULL, size, PROT_NONE,
		     // cppcheck-suppress invalidFunctionArg ; it maps no file
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	return pages;
}

void pages_unmap(void *pages, size_t size)
{
	if (pages)
		munmap(pages, size);
}

bool pages_copy_from(void *ours, const void *doubtful, size_t size)
{
	const struct iovec to = { ours, size },
			   from = { (void *)doubtful, size };

	return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

bool pages_copy_to(void *doubtful, const void *ours, size_t size)
{
	const struct iovec from = { (void *)ours, size },
			   to = { doubtful, size };

	return process_vm_writev(getpid(), &from, 1, &to, 1, 0) ==
	       (ssize_t)size;
}
