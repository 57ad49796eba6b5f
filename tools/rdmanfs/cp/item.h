/* SPDX-License-Identifier: BSD-3-Clause */
/* What a copy is made of: items, the folders that they go into, and their
 * errors. */
#ifndef TOOLS_RDMANFS_CP_ITEM_H
#define TOOLS_RDMANFS_CP_ITEM_H

#include "tools/rdmanfs/cp/blocks.h"
#include "tools/rdmanfs/cp/lineage.h"
#include "tools/rdmanfs/cp/meter.h"
#include "tools/rdmanfs/cp/temporary.h"

/* One command. */
struct copy {
	bool recursive;
	bool preserve;
	bool with_xattrs;
	bool resume;
	bool to_stdout;
	bool takes_nfs4_acls; /* the destination does */
	uint64_t mark_seed;

	atomic_bool failed;
	atomic_bool server_cannot_copy;
	struct block_pool pool;
	struct meter meter;
	struct crew *crew;
	struct links *links;
};

struct item {
	struct copy *copy;
	struct folder *folder; /* where it goes */
	struct place from; /* lent */
	const char *name; /* in "from"; NULL for standard input */
	const char *new_name; /* in the folder */
	const char *operand; /* as it was typed, if it is one */
	const struct item
		*named_as; /* in messages, once a link has been followed */
	struct stat st; /* if st_nlink is 0, perhaps only the type */
	bool follows; /* a link at "name" */
	bool writes_through; /* a link or a device at "new_name" */
	uint64_t metered; /* of its bytes */
};

/* A directory of the destination. One with no parent is where the operands go.
 */
struct folder {
	struct folder *parent;
	struct place to;
	bool is_new;
	bool may_give_acls; /* to what is made in it */
	struct leftovers leftovers;

	/* Without a parent */
	char *path; /* from the root */
	char *prefix; /* its name in messages; it may be empty */

	/* With one */
	struct item *item;
	atomic_uint users; /* its listing, and each item in it */
	struct place from;
	struct lineage lineage;
	struct stat made; /* of "to", once it was there */
	const struct folder *trunk; /* its operand's folder */
	bool was_closed; /* to its owner, until we changed its mode */
	bool is_listed; /* to the end */
};

/* For one whose contents are copied: it can be read only once. */
static inline bool item_is_stream(const struct item *item)
{
	return !item->name || !S_ISREG(item->st.st_mode);
}

/* Likewise: a stream has no attributes worth keeping. */
static inline bool item_is_preserved(const struct item *item)
{
	return item->copy->preserve && !item_is_stream(item);
}

enum side {
	SOURCE,
	DESTINATION
};

/* These report "PATH: text" and fail the copy, but keep quiet about -EINTR. */
void item_fail(const struct item *item, enum side side, int error);
void item_refuse(const struct item *item, enum side side, const char *format,
		 ...) __attribute__((format(printf, 3, 4)));

/* For messages: a path that is too long loses its start. It points into the
 * buffer. */
const char *item_path(const struct item *item, enum side side,
		      char buffer[PATH_MAX]);
/* Of a name in a folder, from the one with no parent; NULL if it is too long.
 */
const char *folder_path(const struct folder *folder, const char *name,
			char buffer[PATH_MAX]);

/* Of the source, from the root; NULL if it is too long. */
const char *item_source_path(const struct item *item, char buffer[PATH_MAX]);

/* These move the bar. */
void item_moved(struct item *item, uint64_t bytes);
void item_passed(struct item *item, uint64_t bytes);

#endif
