// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/remains.h"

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

struct remains {
	struct remains *next;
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
static void fail_from(struct remains *list, uint64_t latest_unique)
{
	for (; list; list = list->next) {
		list->fails_requests = true;
		list->unique = latest_unique / UNIQUE_STEP * UNIQUE_STEP +
			       UNIQUE_SLACK;
	}
}

void remains_add(struct remains **list, int pid_fd, int device,
		 uint64_t latest_unique, bool fail_requests)
{
	struct remains *remains = malloc(sizeof(*remains));

	if (remains) {
		*remains = (struct remains){ .next = *list,
					     .pid_fd = pid_fd,
					     .device = device };
		*list = remains;
	} else {
		bury(pid_fd, device);
	}
	if (fail_requests && device >= 0)
		fail_from(*list, latest_unique);
}

void remains_give_up(struct remains *list, uint64_t latest_unique)
{
	fail_from(list, latest_unique);
	for (; list; list = list->next)
		list->is_last = true;
}

/* The kernel refuses an answer to a request that is not waiting for one. */
static void fail_request(const struct remains *remains, uint64_t unique)
{
	const struct fuse_out_header answer = {
		sizeof(answer), remains->is_last ? -ENOTCONN : -EIO, unique
	};
	ssize_t taken = write(remains->device, &answer, sizeof(answer));

	(void)taken;
}

/* We do not know which it had read, so we try each number. True if busy. */
static bool fail_requests(struct remains *remains)
{
	static union {
		struct fuse_in_header header;
		char bytes[MAX_REQUEST_BYTES];
	} request;

	for (int i = 0; i < ANSWERS_PER_TURN && remains->unique;
	     i++, remains->unique -= UNIQUE_STEP) {
		fail_request(remains, remains->unique);
		fail_request(remains, remains->unique | UNIQUE_RESENT);
	}
	if (!remains->is_last ||
	    read(remains->device, &request, sizeof(request)) <= 0)
		return remains->unique;
	fail_request(remains, request.header.unique);
	return true;
}

int remains_tend(struct remains **list)
{
	int wait_ms = -1;

	while (*list) {
		struct remains *remains = *list;

		if (process_has_gone(remains->pid_fd)) {
			*list = remains->next;
			bury(remains->pid_fd, remains->device);
			free(remains);
			continue;
		}
		if (remains->fails_requests && remains->device >= 0 &&
		    fail_requests(remains))
			wait_ms = 0;
		else if (wait_ms)
			wait_ms = LOOK_MS;
		list = &remains->next;
	}
	return wait_ms;
}
