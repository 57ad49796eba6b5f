// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/dying.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/mount/kernel-mount.h"
#include "tools/mount/mount.h"
#include "tools/mount/process.h"

#define NOTIFY_RESEND 7 /* older headers lack it */
#define MAX_REQUEST_BYTES ((1U << 20) + 4096)
/* The kernel numbers its requests upwards, in steps of two. */
#define UNIQUE_STEP 2
/* For requests that were read but not yet noted. */
#define UNIQUE_SLACK 4096
#define ANSWERS_PER_TURN 4096
#define LOOK_MS 10

struct dying {
	struct dying *next;
	int pid_fd;
	int device;
	uint64_t unique; /* the next to try */
	bool fails_requests;
	bool is_last;
};

int device_clone(int device)
{
	int fd = open(FUSE_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK), rc;
	uint32_t original = (uint32_t)device;

	if (fd < 0)
		return -errno;
	if (!ioctl(fd, FUSE_DEV_IOC_CLONE, &original))
		return fd;
	rc = -errno;
	close(fd);
	return rc;
}

int device_resend(int device)
{
	const struct fuse_out_header notice = { sizeof(notice), NOTIFY_RESEND,
						0 };

	return write(device, &notice, sizeof(notice)) < 0 ? -errno : 0;
}

static void bury(int pid_fd, int device)
{
	siginfo_t info;

	waitid(P_PIDFD, (id_t)pid_fd, &info, WEXITED | WNOHANG);
	close(pid_fd);
	if (device >= 0)
		close(device);
}

/* All, since one that yielded shares its clone with those that followed. */
static void fail_from(struct dying *list, uint64_t latest_unique)
{
	for (; list; list = list->next) {
		list->fails_requests = true;
		list->unique = latest_unique / UNIQUE_STEP * UNIQUE_STEP +
			       UNIQUE_SLACK;
	}
}

void dying_add(struct dying **list, int pid_fd, int device,
	       uint64_t latest_unique, bool fail_requests)
{
	struct dying *dying = malloc(sizeof(*dying));

	if (dying) {
		*dying = (struct dying){ .next = *list,
					 .pid_fd = pid_fd,
					 .device = device };
		*list = dying;
	} else {
		bury(pid_fd, device);
	}
	if (fail_requests && device >= 0)
		fail_from(*list, latest_unique);
}

void dying_give_up(struct dying *list, uint64_t latest_unique)
{
	fail_from(list, latest_unique);
	for (; list; list = list->next)
		list->is_last = true;
}

/* The kernel refuses an answer to a request that is not waiting for one. */
static void fail_request(const struct dying *dying, uint64_t unique)
{
	const struct fuse_out_header answer = {
		sizeof(answer), dying->is_last ? -ENOTCONN : -EIO, unique
	};
	ssize_t taken = write(dying->device, &answer, sizeof(answer));

	(void)taken;
}

/* We do not know which it had read, so we try each number. True if busy. */
static bool fail_requests(struct dying *dying)
{
	static union {
		struct fuse_in_header header;
		char bytes[MAX_REQUEST_BYTES];
	} request;

	for (int i = 0; i < ANSWERS_PER_TURN && dying->unique;
	     i++, dying->unique -= UNIQUE_STEP) {
		fail_request(dying, dying->unique);
		fail_request(dying, dying->unique | UNIQUE_RESENT);
	}
	if (!dying->is_last ||
	    read(dying->device, &request, sizeof(request)) <= 0)
		return dying->unique;
	fail_request(dying, request.header.unique);
	return true;
}

int dying_tend(struct dying **list)
{
	int wait_ms = -1;

	while (*list) {
		struct dying *dying = *list;

		if (process_has_gone(dying->pid_fd)) {
			*list = dying->next;
			bury(dying->pid_fd, dying->device);
			free(dying);
			continue;
		}
		if (dying->fails_requests && dying->device >= 0 &&
		    fail_requests(dying))
			wait_ms = 0;
		else if (wait_ms)
			wait_ms = LOOK_MS;
		list = &dying->next;
	}
	return wait_ms;
}
