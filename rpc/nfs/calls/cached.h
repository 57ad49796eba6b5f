/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The forms of some calls for a layer with caches. Its opens may win a
 * delegation, and its closes do not wait for the server.
 */
#ifndef RPC_NFS_CALLS_CACHED_H
#define RPC_NFS_CALLS_CACHED_H

#include "rpc/nfs/core/inode.h"

/* As rdmanfs_open(); "extras" must last as long as the call. */
int nfs_open_cached(struct rdmanfs *fs, const struct rdmanfs_fh *fh, int flags,
		    struct nfs_open_extras *extras, struct rdmanfs_file **file,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call);
/*
 * A look-up that opens for reading too. It fails on all but regular files, and
 * with -EAGAIN where an open would wait, as in a grace period.
 */
int nfs_open_name_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
			 const char *name, struct nfs_open_extras *extras,
			 struct rdmanfs_file **file,
			 struct rdmanfs_result *result,
			 const struct rdmanfs_call *call);

/*
 * As rdmanfs_create(), and as rdmanfs_mkdir() or rdmanfs_mknod() by the mode's
 * type. A server that can (RFC 8275) applies the umask itself, unless the new
 * object inherits an ACL. For any other it is applied here.
 */
int nfs_create_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		      const char *name, int flags, uint32_t mode,
		      uint32_t umask, struct rdmanfs_file **file,
		      struct rdmanfs_result *result,
		      const struct rdmanfs_call *call);
int nfs_make_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    const char *name, uint32_t mode, uint32_t umask,
		    uint32_t rdev_major, uint32_t rdev_minor,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call);

/*
 * Opens with no call, if a delegation allows that access mode; else NULL. The
 * caller has checked the user's rights.
 */
struct rdmanfs_file *nfs_open_delegated(struct nfs_inode *inode, int access,
					const struct rpcrdma_cred *cred);
/* Closes the file and returns true, if there is nothing to wait for. */
bool nfs_close_at_once(struct rdmanfs_file *file);

/*
 * As rdmanfs_remove() and rdmanfs_rename(), told what the names lead to, so
 * that only those files' delegations are returned. Each inode may be NULL, and
 * is pinned by the caller.
 */
int nfs_remove_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		      const char *name, const struct nfs_inode *victim,
		      struct rdmanfs_result *result,
		      const struct rdmanfs_call *call);
int nfs_rename_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		      const char *name, const struct nfs_inode *source,
		      const struct rdmanfs_fh *to_dir, const char *to_name,
		      const struct nfs_inode *victim,
		      struct rdmanfs_result *result,
		      const struct rdmanfs_call *call);

#endif
