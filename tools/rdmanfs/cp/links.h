/* SPDX-License-Identifier: BSD-3-Clause */
/* Sources that have several names, each kept until all of those have been seen.
 */
#ifndef TOOLS_RDMANFS_CP_LINKS_H
#define TOOLS_RDMANFS_CP_LINKS_H

#include <sys/stat.h>

struct links;
struct link_group;

/* NULL without memory. */
struct links *links_create(void);
/* While no thread is in a group. */
void links_forget(struct links *links);
void links_destroy(struct links *links);

/*
 * Waits until no other thread is in the file's group. Sets *first to the path
 * of its copy, or to NULL if the caller is to make that. Returns 0 or -ENOMEM.
 */
int links_join(struct links *links, const struct stat *st,
	       struct link_group **group, const char **first);
/* "made" is the path of a copy that the caller has made, or NULL. */
void links_leave(struct links *links, struct link_group *group,
		 const char *made);

#endif
