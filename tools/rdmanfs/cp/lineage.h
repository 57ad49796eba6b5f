/* SPDX-License-Identifier: BSD-3-Clause */
/* The directories that a walk came through: a server's tree may have no end. */
#ifndef TOOLS_RDMANFS_CP_LINEAGE_H
#define TOOLS_RDMANFS_CP_LINEAGE_H

#include <errno.h>
#include <sys/stat.h>

#define MAX_DEPTH 4096

struct lineage {
	const struct lineage *above;
	dev_t dev;
	ino_t ino;
};

/* Returns 0, -ELOOP if the directory is inside itself, or -ENAMETOOLONG. */
static inline int lineage_extend(struct lineage *lineage,
				 const struct lineage *above,
				 const struct stat *st)
{
	unsigned int depth = 0;

	*lineage = (struct lineage){ above, st->st_dev, st->st_ino };
	for (; above; above = above->above, depth++)
		if (above->dev == st->st_dev && above->ino == st->st_ino)
			return -ELOOP;
	return depth < MAX_DEPTH ? 0 : -ENAMETOOLONG;
}

#endif
