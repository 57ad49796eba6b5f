// SPDX-License-Identifier: BSD-3-Clause
/*
 * The file is a header, and an entry for each svid that has been used. Entries
 * stay when their owners go, since a needless UNLOCK does no harm.
 * Its attachment holds a shared flock() on the file; between
 * two daemons of a mount, the ledger's mark stands in for that.
 */
#include "rpc/nfs/lock/nlm/roster.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/un.h>
#include <unistd.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/ledger/records.h"

#define MAGIC "rdmanfs locks 1"
#define PREFIX "locks-"

struct header {
	char magic[sizeof(MAGIC)];
	struct nlm_identity identity;
	uint64_t marked;
};

struct entry {
	struct rpcrdma_cred cred;
	struct rdmanfs_fh fh;
};

struct name {
	char text[sizeof(PREFIX) + 10];
};

static struct name name_of(uint32_t block)
{
	struct name name;

	(void)snprintf(name.text, sizeof(name.text), PREFIX "%u", block);
	return name;
}

/* Only one that nobody else can write to. Not a home, which may be on NFS. */
static int open_folder(bool create)
{
	const char *parent = secure_getenv("RDMANFS_STATE_DIR");
	char path[PATH_MAX] = "/var/lib/rdmanfs";
	uid_t user = geteuid();
	struct stat st;
	int fd;

	if (parent || user)
		(void)snprintf(path, sizeof(path), "%s/rdmanfs-%u",
			       parent ?: "/var/tmp", user);
	if (create)
		mkdir(path, 0700);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || (!fstat(fd, &st) && st.st_uid == user &&
		       !(st.st_mode & (S_IWGRP | S_IWOTH))))
		return fd;
	close(fd);
	return -1;
}

/* Returns the descriptor, or a negative errno. */
static int open_file(uint32_t block, int flags)
{
	int folder = open_folder(flags & O_CREAT), fd;

	if (folder < 0)
		return -ENOENT;
	fd = openat(folder, name_of(block).text,
		    flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		fd = -errno;
	close(folder);
	return fd;
}

/* An abstract name belongs to a network namespace, as addresses do. */
static int claim(struct nlm_roster *roster)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length =
		snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
			 "rdmanfs/%s", name_of(roster->block).text);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), rc;

	if (fd < 0)
		return -errno;
	if (!bind(fd, (struct sockaddr *)&address,
		  offsetof(struct sockaddr_un, sun_path) + 1 + length)) {
		roster->claim = fd;
		return 0;
	}
	rc = -errno;
	close(fd);
	return rc;
}

static void close_file(struct nlm_roster *roster, bool removes)
{
	int folder = removes && roster->file >= 0 ? open_folder(false) : -1;

	if (folder >= 0) {
		unlinkat(folder, name_of(roster->block).text, 0);
		close(folder);
	}
	if (roster->file >= 0)
		close(roster->file);
	roster->file = -1;
}

void nlm_roster_close(struct nlm_roster *roster, bool settled)
{
	close_file(roster, settled);
	if (roster->claim >= 0)
		close(roster->claim);
	roster->claim = -1;
}

/* A block that has a file may still have locks. */
static int take_block(struct nlm_roster *roster, bool claims)
{
	int rc = claims ? claim(roster) : 0, fd;

	if (rc)
		return rc;
	fd = open_file(roster->block, O_CREAT | O_EXCL);
	if (fd == -EEXIST) {
		nlm_roster_close(roster, false);
		return -EADDRINUSE;
	}
	if (fd >= 0) {
		roster->file = fd;
		flock(fd, LOCK_SH);
	}
	return 0;
}

int nlm_roster_create(struct nlm_roster *roster)
{
	uint32_t start;
	int rc = getrandom(&start, sizeof(start), 0) < 0 ? -errno : -EADDRINUSE;

	/* Any user can bind all the names, so a second pass does without. */
	for (uint32_t i = 0; i < 2 * NLM_BLOCKS && rc == -EADDRINUSE; i++) {
		roster->block = (start + i) % NLM_BLOCKS;
		rc = take_block(roster, i < NLM_BLOCKS);
	}
	return rc ? nfs_fail(rc, "cannot reserve numbers for lock owners: %s",
			     strerror(-rc)) :
		    0;
}

static bool read_header(int fd, struct header *header)
{
	const struct nlm_identity *identity = &header->identity;

	return pread(fd, header, sizeof(*header), 0) == sizeof(*header) &&
	       !memcmp(header->magic, MAGIC, sizeof(MAGIC)) &&
	       memchr(identity->server, 0, sizeof(identity->server)) &&
	       memchr(identity->source, 0, sizeof(identity->source));
}

void nlm_roster_resume(struct nlm_roster *roster, uint64_t token)
{
	int fd = open_file(roster->block, 0);
	struct header header;

	claim(roster);
	if (fd < 0)
		return;
	if (read_header(fd, &header) && header.identity.token == token &&
	    !flock(fd, LOCK_SH))
		roster->file = fd;
	else
		close(fd);
}

/* On a full disk, what is not listed is only not freed. */
static bool put(const struct nlm_roster *roster, const void *bytes, size_t size,
		off_t offset)
{
	return roster->file >= 0 &&
	       pwrite(roster->file, bytes, size, offset) == (ssize_t)size;
}

void nlm_roster_set_identity(struct nlm_roster *roster,
			     const struct nlm_identity *identity,
			     struct ledger *ledger)
{
	const struct header header = { MAGIC, *identity, .marked = !!ledger };

	/* Unmarked, it would look dead between two daemons. */
	if ((ledger && ledger_mark(ledger, identity->token)) ||
	    !put(roster, &header, sizeof(header), 0))
		close_file(roster, true);
}

static off_t place_of(uint32_t index)
{
	return (off_t)(sizeof(struct header) + index * sizeof(struct entry));
}

void nlm_roster_add(struct nlm_roster *roster,
		    const struct nlm_message *message)
{
	struct entry entry = { .cred = message->cred,
			       .fh.len = message->fh.len };

	/* A killed daemon may have had it when we resumed. */
	if (roster->claim < 0)
		claim(roster);
	memcpy(entry.fh.data, message->fh.data, message->fh.len);
	put(roster, &entry, sizeof(entry),
	    place_of(nlm_roster_index(roster, message->svid)));
}

static bool reaches(struct rpcrdma_client *nfs, const char *address)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	for (unsigned int i = 0; !rpcrdma_connection_info(nfs, i, &info); i++)
		if (!strcmp(info.remote_address, address))
			return true;
	return false;
}

static bool adopt(struct rpcrdma_client *nfs, struct nlm_orphan *orphan)
{
	struct nlm_roster *roster = &orphan->roster;
	int fd = open_file(roster->block, 0);
	struct header header;
	struct stat st;

	if (fd < 0)
		return false;
	roster->file = fd;
	if (flock(fd, LOCK_EX | LOCK_NB) || fstat(fd, &st) || !st.st_nlink)
		return false;
	/* Its maker has the claim before it has the flock(). */
	if (!st.st_size && !claim(roster))
		nlm_roster_close(roster, true);
	if (!st.st_size || !read_header(fd, &header) ||
	    !reaches(nfs, header.identity.server) ||
	    (header.marked && ledger_mark_exists(header.identity.token)))
		return false;
	orphan->identity = header.identity;
	roster->start = nlm_roster_start(header.identity.token);
	return true;
}

static bool block_of(const char *name, uint32_t *block)
{
	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
		return false;
	*block = strtoul(name + strlen(PREFIX), NULL, 10) % NLM_BLOCKS;
	return !strcmp(name, name_of(*block).text);
}

void nlm_orphans_visit(struct rpcrdma_client *nfs,
		       bool (*visit)(struct nlm_orphan *orphan, void *context),
		       void *context)
{
	int fd = open_folder(false);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *found;

	if (!folder) {
		if (fd >= 0)
			close(fd);
		return;
	}
	// cppcheck-suppress readdirCalled ; the stream is our own
	while ((found = readdir(folder))) {
		struct nlm_orphan orphan = { .roster = NLM_NO_ROSTER };

		if (block_of(found->d_name, &orphan.roster.block))
			nlm_roster_close(&orphan.roster,
					 adopt(nfs, &orphan) &&
						 visit(&orphan, context));
	}
	closedir(folder);
}

bool nlm_orphan_next(struct nlm_orphan *orphan, struct nlm_message *message)
{
	struct entry entry;

	while (orphan->next < NLM_BLOCK_SVIDS &&
	       pread(orphan->roster.file, &entry, sizeof(entry),
		     place_of(orphan->next)) == sizeof(entry)) {
		uint32_t svid =
			nlm_roster_svid(&orphan->roster, orphan->next++);

		if (!entry.fh.len || !ledger_handle_is_whole(&entry.fh) ||
		    !ledger_cred_is_whole(&entry.cred))
			continue;
		*message = (struct nlm_message){ .procedure = NLM_UNLOCK,
						 .cred = entry.cred,
						 .fh = entry.fh,
						 .svid = svid,
						 .last = UINT64_MAX };
		return true;
	}
	return false;
}

void nlm_orphan_strike(const struct nlm_orphan *orphan)
{
	static const struct entry none;

	put(&orphan->roster, &none, sizeof(none), place_of(orphan->next - 1));
}
