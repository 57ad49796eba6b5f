// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/device_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

void device_files_release(const struct ibv_context *verbs)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0)
		return;
	dup3(null, verbs->cmd_fd, O_CLOEXEC);
	dup3(null, verbs->async_fd, O_CLOEXEC);
	close(null);
}

/* A child that has closed it may have a file of its own there by now. */
static bool is_still_released(int fd)
{
	struct stat ours, null;

	return !fstat(fd, &ours) && !stat("/dev/null", &null) &&
	       S_ISCHR(ours.st_mode) && ours.st_rdev == null.st_rdev;
}

bool device_files_reopen(const struct ibv_context *verbs)
{
	struct ibv_context *fresh;

	if (!is_still_released(verbs->cmd_fd) ||
	    !is_still_released(verbs->async_fd))
		return false;
	fresh = ibv_open_device(verbs->device);
	if (!fresh)
		return false;
	dup3(fresh->cmd_fd, verbs->cmd_fd, O_CLOEXEC);
	dup3(fresh->async_fd, verbs->async_fd, O_CLOEXEC);
	ibv_close_device(fresh);
	return true;
}

static void blank_if_of(const char *line, const struct stat *node)
{
	unsigned int high, low;
	unsigned long inode;
	void *start, *end;

	// NOLINTNEXTLINE(cert-err34-c): the kernel wrote the numbers
	if (sscanf(line, "%p-%p %*s %*s %x:%x %lu", &start, &end, &high, &low,
		   &inode) == 5 &&
	    makedev(high, low) == node->st_dev && inode == node->st_ino)
		// cppcheck-suppress leakReturnValNotUsed ; it is at "start"
		(void)mmap(start, (size_t)((char *)end - (char *)start),
			   PROT_READ | PROT_WRITE,
			   // cppcheck-suppress invalidFunctionArg ; no file
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void device_files_unmap(const struct ibv_context *verbs)
{
	struct stat node;
	char *line = NULL;
	size_t size = 0;
	FILE *maps;

	if (fstat(verbs->cmd_fd, &node) || !S_ISCHR(node.st_mode))
		return;
	maps = fopen("/proc/self/maps", "re");
	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0)
		blank_if_of(line, &node);
	free(line);
	fclose(maps);
}
