// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/begun.h"

#include "tools/rdmanfs/cp/listing.h"

#define ENOUGH_NAMES 256

enum {
	GO_ON,
	SEEN_ENOUGH,
	FOREIGN_NAME
};

struct inquiry {
	struct place source, copy;
	unsigned int *shared;
};

static int judge(const struct place *source, const char *name, bool follow,
		 const struct place *copy, const char *new_name,
		 unsigned int *shared);

static int judge_name(void *context, const char *name, const struct stat *st)
{
	struct inquiry *inquiry = context;
	struct stat from, to;

	(void)st;
	if ((*inquiry->shared)++ == ENOUGH_NAMES)
		return SEEN_ENOUGH;
	if (is_temporary_name(name))
		return GO_ON;
	if (place_stat(&inquiry->source, name, false, &from) ||
	    place_stat(&inquiry->copy, name, false, &to) ||
	    ((from.st_mode ^ to.st_mode) & S_IFMT))
		return FOREIGN_NAME;
	if (S_ISDIR(from.st_mode))
		return judge(&inquiry->source, name, false, &inquiry->copy,
			     name, inquiry->shared);
	return from.st_size == to.st_size ? GO_ON : FOREIGN_NAME;
}

static int judge(const struct place *source, const char *name, bool follow,
		 const struct place *copy, const char *new_name,
		 unsigned int *shared)
{
	struct inquiry inquiry = { .copy = place_root(NULL), .shared = shared };
	int rc = place_open(source, name, follow, &inquiry.source)	  ?:
			 place_open(copy, new_name, false, &inquiry.copy) ?:
			 listing_visit(&inquiry.copy, RDMANFS_FS_UNCACHED,
				       judge_name, &inquiry);

	place_close(&inquiry.copy);
	place_close(&inquiry.source);
	return rc;
}

bool is_begun_copy(const struct item *item)
{
	const struct place *to = &item->folder->to;
	unsigned int shared = 0;
	struct stat st;
	int rc;

	if (place_stat(to, item->new_name, false, &st) != -ENOENT)
		return false;
	rc = judge(&item->from, item->name, item->follows, to, ".", &shared);
	return (rc == GO_ON || rc == SEEN_ENOUGH) && shared;
}
