// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/listing.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "tools/rdmanfs/cp/stop.h"

static int visit_remote(const struct place *place, unsigned int flags,
			listing_fn visit, void *context)
{
	struct rdmanfs_fs_listing *part;
	int count, rc = 0;

	do {
		count = rdmanfs_fs_readdir(place->dir, flags, &part, NULL);
		if (count < 0)
			return count;
		for (int i = 0; i < count && !rc; i++) {
			const struct rdmanfs_fs_entry *entry =
				rdmanfs_fs_listing_entry(part, (size_t)i);

			rc = stop_check() ?:
				     visit(context, entry->name, entry->st);
		}
		rdmanfs_fs_listing_destroy(part);
	} while (count && !rc);
	return rc;
}

static int visit_stream(DIR *stream, listing_fn visit, void *context)
{
	for (;;) {
		struct stat st = { 0 };
		const struct dirent *entry;
		int rc;

		errno = 0;
		// cppcheck-suppress readdirCalled ; the stream is this thread's
		entry = readdir(stream);
		if (!entry)
			return -errno;
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		st.st_mode = DTTOIF(entry->d_type);
		rc = stop_check() ?:
				    visit(context, entry->d_name,
					  st.st_mode ? &st : NULL);
		if (rc)
			return rc;
	}
}

int listing_visit(const struct place *place, unsigned int flags,
		  listing_fn visit, void *context)
{
	DIR *stream;
	int fd, rc;

	if (place->fs)
		return visit_remote(place, flags, visit, context);
	fd = openat(place->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	stream = fdopendir(fd);
	if (!stream) {
		close(fd);
		return -ENOMEM;
	}
	rc = visit_stream(stream, visit, context);
	closedir(stream);
	return rc;
}
