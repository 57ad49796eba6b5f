// SPDX-License-Identifier: BSD-3-Clause
/*
 * A listener has an abstract Unix socket, which needs no directory and cannot
 * outlive it. Anyone may bind such a name, so the name proves nothing: each end
 * checks the other's SO_PEERCRED, and the name ends in a random number so that
 * nobody can take it first. The client finds it in /proc/net/unix.
 */
#include "tools/common/rendezvous.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/common/clock.h"

/* The start time and the random number follow, in fixed width. */
#define NAME_PREFIX "%s/%u:%u/"
#define NAME_SIZE 80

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
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;
	socklen_t length = abstract_address(name, &address);

	if (fd < 0)
		return -errno;
	if (connect(fd, (struct sockaddr *)&address, length) ||
	    !peer_is_root_or(fd, owner)) {
		close(fd);
		return -ESRCH;
	}
	fcntl(fd, F_SETFL, 0);
	return fd;
}

/* The newest, since a device number is reused while its last daemon exits. */
int rendezvous_connect(const char *role, dev_t device, uid_t owner)
{
	char prefix[NAME_SIZE], newest[NAME_SIZE] = "", line[256];
	FILE *sockets = fopen("/proc/net/unix", "re");
	int found = -ESRCH;

	if (!sockets)
		return -errno;
	snprintf(prefix, sizeof(prefix), " @" NAME_PREFIX, role, major(device),
		 minor(device));
	while (fgets(line, sizeof(line), sockets)) {
		char *name = strstr(line, prefix);
		int fd;

		if (!name)
			continue;
		name += strlen(" @");
		name[strcspn(name, "\n")] = '\0';
		if (strcmp(name, newest) <= 0)
			continue;
		fd = connect_to_owner(name, owner);
		if (fd < 0)
			continue;
		if (found >= 0)
			close(found);
		found = fd;
		snprintf(newest, sizeof(newest), "%s", name);
	}
	fclose(sockets);
	return found;
}
