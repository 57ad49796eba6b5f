/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Our record of what the kernel holds of an inode. Three facts shape its use:
 *
 * - The kernel drops a file's pages only when told to. If it learns first that
 *   the file has grown, it shows the zeros that pad its old last page.
 * - It ignores the attributes in an answer if a write or a notice has come
 *   between the request and the answer, and does not tell us.
 * - An OPEN or a lock carries no size, yet sendfile(2), mappings and appends go
 *   by the size that the kernel has.
 */
#ifndef TOOLS_MOUNT_KERNEL_INODE_H
#define TOOLS_MOUNT_KERNEL_INODE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <urcu/list.h>

struct name;

/* The latest write(2), as far as rollback.h needs it. */
struct direct_write {
	uint64_t end;
	pid_t thread;
	bool extends;
	bool failed;
};

struct kernel_inode {
	uint64_t attr_until; /* it may trust its attributes until then */
	uint64_t disturbed_at; /* it may ignore answers to older requests */
	uint32_t generation; /* the node's, when its pages or names were true */
	bool outdated; /* they are known to be false, not only in doubt */
	struct cds_list_head queue; /* requests behind a refresh or a recall */

	/* Its own names; kernel-names.h */
	uint64_t lent_until; /* the latest of their time-outs */
	const struct name *lent_as; /* NULL unless it was only this one */

	/* Regular files; kernel-attr.h and kernel-pages.h */
	bool has_pages;
	bool refreshing;
	bool may_be_short; /* its size, against the node's */
	bool may_be_long;
	uint64_t safe_size; /* up to where its pages are not padding */
	struct direct_write direct_write;
	uint32_t drops; /* under way */
	/* Since the last WRITE was answered; refill.h */
	bool dropped;
	pid_t filled_by; /* 0 unless it was one thread */
	uint64_t filled_start;
	uint64_t filled_end;

	/* Directories; kernel-names.h */
	uint32_t recalls; /* under way */
	bool probing; /* walks.h */
	struct cds_list_head lent; /* names that it holds with a time-out */
};

#endif
