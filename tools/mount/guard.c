// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/guard.h"

#include <errno.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"

#define MAX_REQUEST_BYTES ((1U << 20) + 4096)
/* The kernel numbers its requests upwards, in steps of two. */
#define UNIQUE_STEP 2
/* For requests that were read but not yet noted. */
#define UNIQUE_SLACK 65536
#define ANSWERS_PER_TURN 4096

/* Shared between the two processes. */
struct guard {
	atomic_uint_least64_t latest;
	pid_t pid;
	int socket;
};

struct parcel {
	struct msghdr message;
	struct iovec data;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void parcel_init(struct parcel *parcel)
{
	*parcel = (struct parcel){
		.message = { .msg_iov = &parcel->data,
			     .msg_iovlen = 1,
			     .msg_control = parcel->control,
			     .msg_controllen = sizeof(parcel->control) },
		.data = { &parcel->byte, 1 },
	};
}

static int receive_device(int socket)
{
	struct parcel parcel;
	int fd = -1;

	parcel_init(&parcel);
	if (recvmsg(socket, &parcel.message, 0) == 1 &&
	    parcel.message.msg_controllen)
		memcpy(&fd, CMSG_DATA((struct cmsghdr *)parcel.control),
		       sizeof(fd));
	return fd;
}

/* The kernel refuses an answer to a request that is not waiting for one. */
static bool fail_request(int fuse_fd, uint64_t unique)
{
	struct fuse_out_header answer = { sizeof(answer), -ENOTCONN, unique };

	return write(fuse_fd, &answer, sizeof(answer)) > 0;
}

/* We do not know which requests the daemon had read, so we try each number. */
static void fail_requests(int fuse_fd, uint64_t latest, pid_t daemon)
{
	static union {
		struct fuse_in_header header;
		char bytes[MAX_REQUEST_BYTES];
	} request;
	uint64_t unique = latest / UNIQUE_STEP * UNIQUE_STEP + UNIQUE_SLACK;

	while (getppid() == daemon) {
		for (int i = 0; i < ANSWERS_PER_TURN && unique;
		     i++, unique -= UNIQUE_STEP)
			fail_request(fuse_fd, unique);
		if (read(fuse_fd, &request, sizeof(request)) > 0)
			fail_request(fuse_fd, request.header.unique);
		else if (!unique)
			sleep_until(now_ns() + NS_PER_MS);
	}
}

static void stand_guard(const struct guard *guard, int socket, pid_t daemon)
{
	siginfo_t sender;
	sigset_t all;
	int fuse_fd;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGUSR1);
	/* What is aimed at the daemon's name or group must miss us. */
	prctl(PR_SET_NAME, "rdmanfs-guard");
	setsid();
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	fuse_fd = receive_device(STDIN_FILENO);
	if (fuse_fd < 0)
		return;
	while (getppid() == daemon && (sigwaitinfo(&all, &sender) != SIGUSR1 ||
				       sender.si_pid != daemon))
		;
	fail_requests(fuse_fd, guard->latest, daemon);
}

int guard_start(struct guard **guard)
{
	const int rights = PROT_READ | PROT_WRITE;
	const int flags = MAP_SHARED | MAP_ANONYMOUS;
	// cppcheck-suppress invalidFunctionArg ; anonymous memory has no file
	struct guard *new = mmap(NULL, sizeof(*new), rights, flags, -1, 0);
	pid_t daemon = getpid(), child;
	int ends[2];

	if (new == MAP_FAILED ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
	    (child = fork()) < 0)
		return fail(-errno, "cannot start: %s", strerror(errno));
	if (!child) {
		stand_guard(new, ends[1], daemon);
		_exit(0);
	}
	close(ends[1]);
	new->pid = child;
	new->socket = ends[0];
	*guard = new;
	return 0;
}

int guard_watch(struct guard *guard, int fuse_fd)
{
	struct parcel parcel;
	struct cmsghdr *rights = (struct cmsghdr *)parcel.control;

	parcel_init(&parcel);
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(sizeof(fuse_fd));
	memcpy(CMSG_DATA(rights), &fuse_fd, sizeof(fuse_fd));
	return sendmsg(guard->socket, &parcel.message, MSG_NOSIGNAL) < 0 ?
		       -errno :
		       0;
}

void guard_note(struct guard *guard, uint64_t unique)
{
	atomic_store_explicit(&guard->latest, unique, memory_order_relaxed);
}

void guard_stop(struct guard *guard)
{
	if (!guard->pid)
		return;
	kill(guard->pid, SIGKILL);
	waitpid(guard->pid, NULL, 0);
	guard->pid = 0;
}

void guard_destroy(struct guard *guard)
{
	guard_stop(guard);
	close(guard->socket);
	munmap(guard, sizeof(*guard));
}
