/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Giving a copy its attributes. "name" is the copy's in "to". A failure is
 * reported, and the copy is kept all the same.
 */
#ifndef TOOLS_RDMANFS_CP_KEEP_H
#define TOOLS_RDMANFS_CP_KEEP_H

#include "tools/rdmanfs/cp/item.h"

/* With -p: those of the source. */
void keep_source_attributes(const struct item *item, const struct place *to,
			    const char *name);
/* Without: the owner, mode, ACL and "user.*" of the file that it will replace.
 */
void keep_old_attributes(const struct item *item, const char *name,
			 const struct stat *old);
/* Without: the mark, which the first includes, and if asked a new file's mode.
 */
void keep_mark(const struct item *item, const char *name, bool sets_mode);
bool has_mark(const struct item *item, const struct stat *st);

bool has_default_acl(const struct place *place);
bool has_nfs4_acl(const struct place *place);

#endif
