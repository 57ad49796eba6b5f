/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reading or writing a whole small file by its path, in one round trip.
 *
 * These block or call back, take credentials and are cancelled as the calls of
 * <rdmanfs.h> are. "dir" and "path" are copied; the rest is lent until the call
 * ends. "result" and "walk" may be NULL. The path is relative to "dir": names
 * joined by single slashes, none of them "." or ".." (else -EINVAL).
 *
 * -EOPNOTSUPP, at once or through the callback, means that nothing was changed
 * and that the caller must walk, open, transfer and close instead:
 *
 * - the NFS version has no compounds;
 * - the path or the data is too long for one;
 * - there is a symbolic link on the way or at the end, or a special file;
 * - the server's error is ambiguous;
 * - some file of this attachment has writes that are complete but not stable.
 *   Which file the path names is known only when it is too late to order them.
 *
 * Left to the caller: data that it holds back itself, its caches, and locks. No
 * lock's stateid is sent, so a lost lock does not stop these calls. They are
 * not ordered with calls that are in flight.
 */
#ifndef RPC_NFS_CALLS_WHOLE_FILE_H
#define RPC_NFS_CALLS_WHOLE_FILE_H

#include <rdmanfs.h>

/* What was learnt on the way. It is filled in however the call ends. */
struct nfs_whole_walk {
	/*
	 * The length of the leading part of the path that an error is about: up
	 * to the end of the name that is missing, is no directory or may not be
	 * searched. 0 stands for "dir" itself; all other errors have the whole.
	 */
	size_t blamed;
	/* Of a write: the file's directory. Its len is 0 if not reached. */
	struct rdmanfs_fh parent;
};

/*
 * Returns the count, which is the lesser of "size" and the file's size; "size"
 * may exceed rsize if the file does not. The result has fh, eof and object, as
 * it was just before the read. It needs the rights that open(2) would need.
 * After an error the buffer may have been written to.
 */
int nfs_read_whole(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *path, void *buffer, size_t size,
		   struct rdmanfs_result *result, struct nfs_whole_walk *walk,
		   const struct rdmanfs_call *call);

/*
 * The same, but the only attributes are the type, change and size. With no room
 * to leave for the owners' names, 512 bytes more of data can come inline.
 */
int nfs_read_whole_briefly(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
			   const char *path, void *buffer, size_t size,
			   struct rdmanfs_result *result,
			   struct nfs_whole_walk *walk,
			   const struct rdmanfs_call *call);

/*
 * Creates or truncates the file; "flags" is 0 or O_EXCL, and no umask applies
 * to "mode". Returns 0 once all the data is stable. The result has fh, object
 * and dir, which is about walk->parent; either attr.mode is 0 if the server
 * withheld those attributes.
 *
 * As with open(2) and write(2), an error may leave the file made, emptied or
 * partly written: result->fh.len is not 0 if that is known, and after a cancel
 * or a time-out it may be so anyway. A cancel awaits a compound that was sent.
 * If the server loses the session while the call is in flight, O_EXCL may give
 * -EEXIST for the call's own first attempt.
 */
int nfs_write_whole(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    const char *path, const void *data, size_t size, int flags,
		    uint32_t mode, struct rdmanfs_result *result,
		    struct nfs_whole_walk *walk,
		    const struct rdmanfs_call *call);

#endif
