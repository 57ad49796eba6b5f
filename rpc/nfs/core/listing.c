// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/listing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct stored_entry {
	struct rdmanfs_entry entry;
	struct rdmanfs_attr attr;
	struct rdmanfs_fh fh;
	char name[];
};

struct rdmanfs_listing *nfs_listing_create(void)
{
	return calloc(1, sizeof(struct rdmanfs_listing));
}

void nfs_listing_reset(struct rdmanfs_listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
	memset(listing, 0, sizeof(*listing));
}

static bool make_room(struct rdmanfs_listing *listing)
{
	size_t room = listing->room ? 2 * listing->room : 64;
	struct rdmanfs_entry **entries;

	if (listing->count < listing->room)
		return true;
	entries = reallocarray(listing->entries, room,
			       sizeof(struct rdmanfs_entry *));
	if (!entries)
		return false;
	listing->entries = entries;
	listing->room = room;
	return true;
}

static struct rdmanfs_entry *copy_entry(const struct rdmanfs_entry *entry,
					size_t length)
{
	struct stored_entry *copy = malloc(sizeof(*copy) + length + 1);

	if (!copy)
		return NULL;
	copy->entry = *entry;
	memcpy(copy->name, entry->name, length);
	copy->name[length] = '\0';
	copy->entry.name = copy->name;
	if (entry->attr) {
		copy->attr = *entry->attr;
		copy->entry.attr = &copy->attr;
	}
	if (entry->fh) {
		copy->fh = *entry->fh;
		copy->entry.fh = &copy->fh;
	}
	return &copy->entry;
}

bool nfs_listing_add(struct rdmanfs_listing *listing,
		     const struct rdmanfs_entry *entry, size_t length)
{
	struct rdmanfs_entry *copy;

	if (!length || length > RDMANFS_MAX_NAME ||
	    memchr(entry->name, '/', length) ||
	    memchr(entry->name, '\0', length)) {
		listing->error = -EBADMSG;
		return false;
	}
	listing->seen++;
	listing->last_cookie = entry->cookie;
	if (length <= 2 && !memcmp(entry->name, "..", length))
		return true;

	copy = make_room(listing) ? copy_entry(entry, length) : NULL;
	if (!copy) {
		listing->error = -ENOMEM;
		return false;
	}
	listing->entries[listing->count++] = copy;
	return true;
}

const struct rdmanfs_entry *
rdmanfs_listing_entry(const struct rdmanfs_listing *listing, size_t index)
{
	return index < listing->count ? listing->entries[index] : NULL;
}

int rdmanfs_listing_eof(const struct rdmanfs_listing *listing)
{
	return listing->eof;
}

void rdmanfs_listing_destroy(struct rdmanfs_listing *listing)
{
	if (!listing)
		return;
	nfs_listing_reset(listing);
	free(listing);
}
