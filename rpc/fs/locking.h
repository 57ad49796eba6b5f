/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Taking inodes' locks.
 *
 * A thread holds a small set of them, and waits only for one whose address is
 * above all that it has. For any other it tries, and if that fails it lets go
 * of those above and takes them in order. So the order of fs_hold() calls
 * cannot deadlock, but whatever was read before one may have changed after it.
 *
 * Waking an operation, or starting one, needs other locks. That is left as work
 * which the same thread does as soon as it holds none.
 */
#ifndef RPC_FS_LOCKING_H
#define RPC_FS_LOCKING_H

#include "rpc/fs/inode.h"

struct fs_work {
	struct cds_list_head link;
	void (*run)(struct fs_work *work);
};

/*
 * They nest, and keep a reference meanwhile. NULL will do for an inode. The
 * first returns false if it had to let go of others for a moment.
 */
bool fs_hold(struct fs_inode *inode);
void fs_unhold(struct fs_inode *inode);

/* Within a section no work is done. Unlocking lets go of all that is held. */
void fs_section_begin(void);
void fs_section_unlock(void);
/* Does the work that is due, unless the thread is already at it. */
void fs_section_end(void);

/* In the order given; at once if the thread holds nothing and has no work. */
void fs_after_unlock(struct fs_work *work);

#endif
