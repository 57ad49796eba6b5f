// SPDX-License-Identifier: BSD-3-Clause
/*
 * A listener has an abstract Unix socket, which needs no directory and cannot
 * outlive it. Anyone may bind such a name, so the name proves nothing: each end
 * checks the other's SO_PEERCRED, and the name ends in a random number so that
 * nobody can take it first. The client finds it in /proc/net/unix.
 *
 * Such names belong to a network namespace, but device numbers do not. So a
 * client that finds none in its own looks in those of the other processes.
 */
#include "tools/common/rendezvous.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/common/clock.h"

/* The start time and the random number follow, in fixed width. */
#define NAME_PREFIX "%s/%u:%u/"
#define NAME_SIZE 80
#define LINE_SIZE 256
#define OUR_SOCKETS "/proc/net/unix"
#define MAX_REMEMBERED                                                         \
	1024 /* a namespace beyond them may be searched twice                  \
	      */

struct search {
	char prefix[NAME_SIZE];
	uid_t owner;
	const char *process; /* whose namespace to enter, in /proc */
	int result;
};

static socklen_t abstract_address(const char *name, struct sockaddr_un *address)
{
	size_t length = strnlen(name, NAME_SIZE);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, name, length);
	return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

static bool peer_is_root_or(int fd, uid_t uid)
{
	struct ucred peer;
	socklen_t length = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) &&
	       (peer.uid == uid || peer.uid == 0);
}

int rendezvous_listen(const char *role, dev_t device)
{
	int rc, fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	char name[NAME_SIZE];
	socklen_t length;
	uint64_t nonce;

	if (fd < 0)
		return -errno;
	arc4random_buf(&nonce, sizeof(nonce));
	snprintf(name, sizeof(name), NAME_PREFIX "%016" PRIx64 "%016" PRIx64,
		 role, major(device), minor(device), now_ns(), nonce);
	length = abstract_address(name, &address);
	if (!bind(fd, (struct sockaddr *)&address, length) &&
	    !listen(fd, SOMAXCONN))
		return fd;
	rc = -errno;
	close(fd);
	return rc;
}

int rendezvous_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (peer_is_root_or(fd, geteuid()))
		return fd;
	close(fd);
	return -EACCES;
}

/* Does not block, so that an impostor's full backlog cannot hold us up. */
static int connect_to_owner(const char *name, uid_t owner)
{
	int rc, fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			    0);
	struct sockaddr_un address;
	socklen_t length = abstract_address(name, &address);

	if (fd < 0)
		return -errno;
	if (connect(fd, (struct sockaddr *)&address, length))
		rc = errno == EAGAIN ? -ETIMEDOUT : -ESRCH;
	else
		rc = peer_is_root_or(fd, owner) ? 0 : -ESRCH;
	if (rc) {
		close(fd);
		return rc;
	}
	fcntl(fd, F_SETFL, 0);
	return fd;
}

static const char *next_name(FILE *sockets, const struct search *search,
			     char line[LINE_SIZE])
{
	while (fgets(line, LINE_SIZE, sockets)) {
		char *name = strstr(line, search->prefix);

		if (name) {
			name[strcspn(name, "\n")] = '\0';
			return name + strlen(" @");
		}
	}
	return NULL;
}

/* The newest, since a device number is reused while its last daemon exits. */
static int connect_to_newest(const char *path, const struct search *search)
{
	char newest[NAME_SIZE] = "", line[LINE_SIZE];
	FILE *sockets = fopen(path, "re");
	int found = -ESRCH;
	const char *name;

	if (!sockets)
		return -errno;
	while ((name = next_name(sockets, search, line))) {
		int fd;

		if (strcmp(name, newest) <= 0)
			continue;
		fd = connect_to_owner(name, search->owner);
		if (fd < 0) {
			if (found == -ESRCH)
				found = fd;
			continue;
		}
		if (found >= 0)
			close(found);
		found = fd;
		snprintf(newest, sizeof(newest), "%s", name);
	}
	fclose(sockets);
	return found;
}

static bool has_name(const char *path, const struct search *search)
{
	FILE *sockets = fopen(path, "re");
	char line[LINE_SIZE];
	bool found;

	if (!sockets)
		return false;
	found = next_name(sockets, search, line);
	fclose(sockets);
	return found;
}

/* On a thread of its own, which need not find its way back. */
static void *visit(void *argument)
{
	struct search *search = argument;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/proc/%s/ns/net", search->process);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && !setns(fd, CLONE_NEWNET))
		search->result =
			connect_to_newest("/proc/thread-self/net/unix", search);
	else
		search->result = errno == ENOENT ? -ESRCH : -EXDEV;
	if (fd >= 0)
		close(fd);
	return NULL;
}

/* Each namespace's list has an inode of its own, which anybody may see. */
static bool is_new_list(const char *path, ino_t *seen, size_t *count)
{
	struct stat info;

	if (stat(path, &info))
		return false;
	for (size_t i = 0; i < *count; i++)
		if (seen[i] == info.st_ino)
			return false;
	if (*count < MAX_REMEMBERED)
		seen[(*count)++] = info.st_ino;
	return true;
}

static int connect_elsewhere(struct search *search)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	ino_t seen[MAX_REMEMBERED];
	int found = -ESRCH;
	size_t count = 0;

	if (!processes)
		return -errno;
	is_new_list(OUR_SOCKETS, seen, &count);
	/* cppcheck-suppress readdirCalled ; the stream is ours alone */
	while (found < 0 && (entry = readdir(processes))) {
		char path[PATH_MAX];
		pthread_t visitor;
		int rc;

		snprintf(path, sizeof(path), "/proc/%s/net/unix",
			 entry->d_name);
		if (!strchr("123456789", entry->d_name[0]) ||
		    !is_new_list(path, seen, &count) || !has_name(path, search))
			continue;
		search->process = entry->d_name;
		rc = pthread_create(&visitor, NULL, visit, search);
		if (rc)
			search->result = -rc;
		else
			pthread_join(visitor, NULL);
		if (search->result != -ESRCH)
			found = search->result;
	}
	closedir(processes);
	return found;
}

int rendezvous_connect(const char *role, dev_t device, uid_t owner)
{
	struct search search = { .owner = owner };
	int fd;

	snprintf(search.prefix, sizeof(search.prefix), " @" NAME_PREFIX, role,
		 major(device), minor(device));
	fd = connect_to_newest(OUR_SOCKETS, &search);
	return fd == -ESRCH ? connect_elsewhere(&search) : fd;
}

int rendezvous_receive(int fd, uid_t owner, int seconds,
		       struct json_object **object)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	struct timeval timeout = { .tv_sec = seconds };

	*object = NULL;
	if (!poll(&readable, 1, seconds * 1000))
		return -ETIMEDOUT;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	*object = json_object_from_fd(fd);
	if (json_object_is_type(*object, json_type_object))
		return 0;
	json_object_put(*object);
	*object = NULL;
	return rendezvous_admits_us(owner) ? -ECONNRESET : -EACCES;
}

bool rendezvous_admits_us(uid_t owner)
{
	return geteuid() == owner || geteuid() == 0;
}
