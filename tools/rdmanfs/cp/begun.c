// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/begun.h"

#include <string.h>

#include "tools/rdmanfs/cp/listing.h"

#define ENOUGH_NAMES 256

enum {
	GO_ON,
	SEEN_ENOUGH,
	FOREIGN_NAME
};

struct inquiry {
	struct place source;
	const char *base;
	unsigned int shared;
};

static int judge_name(void *context, const char *name, const struct stat *st)
{
	struct inquiry *inquiry = context;
	struct stat found;

	(void)st;
	if (!is_temporary_name(name) &&
	    place_stat(&inquiry->source, name, false, &found))
		return FOREIGN_NAME;
	/* That one would be there either way. */
	inquiry->shared += strcmp(name, inquiry->base) != 0;
	return inquiry->shared < ENOUGH_NAMES ? GO_ON : SEEN_ENOUGH;
}

bool is_begun_copy(const struct item *item)
{
	struct inquiry inquiry = { .base = item->new_name };
	struct place copy = place_root(NULL);
	int rc =
		place_open(&item->from, item->name, item->follows, &inquiry.source) ?:
			place_open(&item->folder->to, ".", false, &copy) ?:
			listing_visit(&copy, RDMANFS_FS_UNCACHED, judge_name,
				      &inquiry);

	place_close(&copy);
	place_close(&inquiry.source);
	return (rc == GO_ON || rc == SEEN_ENOUGH) && inquiry.shared;
}
