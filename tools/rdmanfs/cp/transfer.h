/* SPDX-License-Identifier: BSD-3-Clause */
/* Moving the bytes of one open file to another, and comparing them. */
#ifndef TOOLS_RDMANFS_CP_TRANSFER_H
#define TOOLS_RDMANFS_CP_TRANSFER_H

#include "tools/rdmanfs/cp/file.h"
#include "tools/rdmanfs/cp/item.h"

struct transfer {
	struct item *item; /* its "st" is that of "from" */
	struct file from, to;
	uint64_t offset; /* all before it is done */
	bool at_end;
	enum side blamed; /* for the latest error */
};

/* Whether it takes less room than its size, and so may have holes. */
bool looks_sparse(const struct stat *st);
/* Whether the server may do the work. */
bool stays_on_server(const struct item *item);

/* Goes on to the end or until that time. Returns 0 or a negative errno. */
int transfer_run(struct transfer *transfer, uint64_t until_ns);
/* Whether both can be read, and begin with the same bytes. */
bool files_agree(struct copy *copy, const struct file *a, const struct file *b,
		 uint64_t length);

#endif
