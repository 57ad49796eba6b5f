// SPDX-License-Identifier: BSD-3-Clause
/*
 * Listings of folders that change meanwhile. One that ends without an error
 * must hold every name that was there throughout.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/file.h"
#include "tests/data/concurrent/names.h"
#include "tests/data/concurrent/server.h"

/* Many long names, so that a listing takes several calls. */
#define ENTRIES 320
#define PREFIX "entry-"
#define DIGITS 240
#define DOOMED_FOLDER "doomed"
#define QUIET_FOLDER "quiet"

static atomic_int *remover;

static void fill(const char *folder)
{
	char name[MAX_NAME + NAME_MAX];

	for (int i = 0; i < ENTRIES; i++) {
		sprintf(name, "%s/" PREFIX "%0*d", folder, DIGITS, i);
		server_put(name, NULL, 0);
	}
}

static void prepare(void)
{
	remover = shared_renew(remover, sizeof(*remover));
	fill(CHANGING_FOLDER);
	server_mkdir(DOOMED_FOLDER);
	fill(DOOMED_FOLDER);
	server_mkdir(QUIET_FOLDER);
	fill(QUIET_FOLDER);
}

/* Marks the entries that one getdents has put in the buffer. */
static void take_entries(const struct file *folder, long length, bool *seen,
			 bool removing)
{
	const struct dirent64 *entry;

	for (long at = 0; at < length; at += entry->d_reclen) {
		unsigned long i;

		entry = (const struct dirent64 *)(buffer + at);
		if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) != 0)
			continue;
		i = strtoul(entry->d_name + strlen(PREFIX), NULL, 10);
		if (i >= ENTRIES)
			violation(NAMES_ASK_THE_SERVER, folder->name,
				  "nobody made '%s'", entry->d_name);
		if (removing && !seen[i])
			MUST(folder->name,
			     unlinkat(folder->fd, entry->d_name, 0),
			     "unlink entry %lu", i);
		seen[i] = true;
	}
}

/* Returns 0 or -errno. */
static long list(const char *name, bool removing)
{
	size_t room = one_in(2) ? 2048 : 32768;
	bool seen[ENTRIES] = { false };
	struct file folder;
	long length;

	file_open(&folder, name, O_RDONLY | O_DIRECTORY);
	while ((length = CALL(name, getdents64(folder.fd, buffer, room),
			      "getdents fd %d", folder.fd)) > 0)
		take_entries(&folder, length, seen, removing);
	file_close(&folder);
	if (length < 0)
		return length;
	for (int i = 0; i < ENTRIES; i++) {
		if (!seen[i])
			violation(
				NAMES_ASK_THE_SERVER, name,
				"the listing ended well, but without entry %d",
				i);
	}
	return 0;
}

static bool list_quiet(void)
{
	long error = list(QUIET_FOLDER, false);

	if (error)
		violation(CALLS_SUCCEED, QUIET_FOLDER, "getdents: %s",
			  strerror(-error));
	return true;
}

static bool list_changing(void)
{
	list(CHANGING_FOLDER, false);
	return true;
}

static bool list_and_remove(void)
{
	if (!claim(remover))
		return false;
	list(DOOMED_FOLDER, true);
	return true;
}

static const struct operation operations[] = {
	{ "list a quiet folder", list_quiet, 1, 0 },
	{ "list a changing folder", list_changing, 2, PLACES_HOLD },
	{ "list and remove", list_and_remove, 2, CALLS_RUN_ONCE | PLACES_HOLD },
	{ NULL },
};

const struct family listing_family = {
	.prepare = prepare,
	.operations = operations,
};
