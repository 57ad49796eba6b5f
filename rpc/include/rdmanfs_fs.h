/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * librdmanfs by path: files on an NFS server, with the caches of a mount and
 * close-to-open consistency. See rdmanfs_fs(3).
 *
 * Functions return 0 or a count, else the negative errno that the system call
 * of that name would set. All but rdmanfs_fs_disconnect() may be called from
 * many threads at once. Calls that are in flight together have no order.
 *
 * Paths start at the root, with or without a slash. A symbolic link whose text
 * is absolute names a path on the server; one that leads above the root gives
 * -EXDEV. No umask applies to a mode.
 */
#ifndef RDMANFS_FS_H
#define RDMANFS_FS_H

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/uio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RDMANFS_FS_MAX_GROUPS 16

struct rdmanfs;
struct rdmanfs_fs;
struct rdmanfs_fs_dir;
struct rdmanfs_fs_file;
struct rdmanfs_fs_listing;
struct rpcrdma_context;
struct timespec;

/*
 * One line on this thread's last failure, or in a callback on that call's. It
 * names the part of the path that is at fault.
 */
const char *rdmanfs_last_error(void); /* NOLINT: in both headers */

/* Connecting */

enum {
	/*
	 * The target may also be a file, or a new name in a directory. The root
	 * is then the highest directory above it that the server offers.
	 */
	RDMANFS_FS_ABOVE = 1 << 0,
};

/*
 * The target, SERVER:/PATH or nfs://SERVER[:PORT]/PATH, becomes the root. The
 * options are a list as in mount.rdmanfs(8), or NULL.
 */
int rdmanfs_fs_connect(const char *target, const char *options,
		       unsigned int flags, struct rdmanfs_fs **fs);
/* The same, in a context of <rpcrdma.h>; NULL gives it its own. */
int rdmanfs_fs_connect_in(struct rpcrdma_context *context, const char *target,
			  const char *options, unsigned int flags,
			  struct rdmanfs_fs **fs);
/*
 * Cancels the calls in flight, runs their callbacks, closes what is still open
 * and frees all. Returns an error if data was lost and no call has said so.
 */
int rdmanfs_fs_disconnect(struct rdmanfs_fs *fs);

/* These two are lent. The root's path on the server; "" for "/". */
const char *rdmanfs_fs_root_path(const struct rdmanfs_fs *fs);
/* For the statistics and events of <rdmanfs.h>, whose calls pass the caches. */
struct rdmanfs *rdmanfs_fs_attachment(const struct rdmanfs_fs *fs);

/* How a call runs */

/* AUTH_SYS */
struct rdmanfs_fs_cred {
	uint32_t uid;
	uint32_t gid;
	uint32_t ngroups;
	uint32_t groups[RDMANFS_FS_MAX_GROUPS];
};

/*
 * NULL is all defaults; else zero it, and set size to its sizeof. Without
 * "done" the call blocks. With it, 0 means that "done" will run exactly once,
 * with what the blocking form would have returned, and never from within the
 * submitting function; an error means that it will not. Arguments are copied.
 * Data and outputs are lent until completion.
 *
 * Callbacks run inside rdmanfs_fs_progress(), rdmanfs_fs_wait(), a blocking
 * call or the disconnect. They may submit; what would block gives -EDEADLK.
 */
struct rdmanfs_fs_call {
	size_t size;
	/* By default the process's; an open file keeps those of its open. */
	const struct rdmanfs_fs_cred *cred;
	void (*done)(void *context, int status);
	void *context;
	/* If set, the root of this call's paths; no link leads out of it. */
	struct rdmanfs_fs_dir *dir;
};

/*
 * Asks the calls that have this context, unless it is NULL, to stop early. Each
 * still completes once, with -ECANCELED or with its outcome. Writes to an open
 * file and closes go on.
 */
void rdmanfs_fs_cancel(struct rdmanfs_fs *fs, const void *context);

/* What this thread submits between the two goes out together. They nest. */
void rdmanfs_fs_batch_begin(struct rdmanfs_fs *fs);
void rdmanfs_fs_batch_end(struct rdmanfs_fs *fs);

/*
 * Runs the callbacks that are due, waiting for one up to timeout_ms (-1: for
 * ever). The count that it returns includes the library's own.
 */
int rdmanfs_fs_progress(struct rdmanfs_fs *fs, int timeout_ms);
/* Readable when that may have work; for level-triggered epoll. */
int rdmanfs_fs_fd(const struct rdmanfs_fs *fs);
/* Runs callbacks until no call is in flight. */
int rdmanfs_fs_wait(struct rdmanfs_fs *fs);

/*
 * Any memory will do for data, but these buffers are registered in advance.
 * Each is one registration, so take a few large ones and slice them. They last
 * until they are released or until the disconnect.
 */
int rdmanfs_fs_buffer_alloc(struct rdmanfs_fs *fs, size_t size, void **buffer);
int rdmanfs_fs_buffer_register(struct rdmanfs_fs *fs, void *buffer,
			       size_t size);
/* Memory that the CPU must never touch; see their namesakes in <rpcrdma.h>. */
int rdmanfs_fs_device_buffer_register(struct rdmanfs_fs *fs, void *buffer,
				      size_t size);
int rdmanfs_fs_dmabuf_register(struct rdmanfs_fs *fs, int fd, uint64_t offset,
			       size_t size, void **buffer);
int rdmanfs_fs_buffer_release(struct rdmanfs_fs *fs, void *buffer);

/* Whole files: on NFSv4 a small one takes one round trip */

/*
 * Reads the first "size" bytes, up to INT_MAX, and returns the count. "st" may
 * be NULL; its st_size tells whether there is more.
 */
int rdmanfs_fs_read_file(struct rdmanfs_fs *fs, const char *path, void *buffer,
			 size_t size, struct stat *st,
			 const struct rdmanfs_fs_call *call);
/*
 * Creates or empties the file and writes it; "flags" is 0 or O_EXCL. Returns
 * the size, up to INT_MAX, once all of it is on stable storage.
 */
int rdmanfs_fs_write_file(struct rdmanfs_fs *fs, const char *path,
			  const void *data, size_t size, int flags, mode_t mode,
			  const struct rdmanfs_fs_call *call);

/* Open files */

/*
 * Opens a regular file; a directory gives -EISDIR, and a special file -ENXIO.
 * It takes O_CREAT, O_EXCL, O_TRUNC and O_NOFOLLOW. With O_SYNC, O_DSYNC or
 * O_DIRECT a write is not copied, and is stable when it completes.
 */
int rdmanfs_fs_open(struct rdmanfs_fs *fs, const char *path, int flags,
		    mode_t mode, struct rdmanfs_fs_file **file,
		    const struct rdmanfs_fs_call *call);
/*
 * Waits for the file's other calls, makes its writes stable, and frees it even
 * if that fails. Only a refusal to start leaves it open.
 */
int rdmanfs_fs_close(struct rdmanfs_fs_file *file,
		     const struct rdmanfs_fs_call *call);

/*
 * These return the count, up to INT_MAX, which is short only at the end of the
 * file. Bytes past the count may be changed.
 */
int rdmanfs_fs_pread(struct rdmanfs_fs_file *file, void *buffer, size_t count,
		     uint64_t offset, const struct rdmanfs_fs_call *call);
int rdmanfs_fs_preadv(struct rdmanfs_fs_file *file, const struct iovec *iov,
		      int iovcnt, uint64_t offset,
		      const struct rdmanfs_fs_call *call);
/*
 * These write all or fail, and complete once the data is copied. A failure
 * after that is reported by the next write, and by the next fsync or close.
 */
int rdmanfs_fs_pwrite(struct rdmanfs_fs_file *file, const void *data,
		      size_t count, uint64_t offset,
		      const struct rdmanfs_fs_call *call);
int rdmanfs_fs_pwritev(struct rdmanfs_fs_file *file, const struct iovec *iov,
		       int iovcnt, uint64_t offset,
		       const struct rdmanfs_fs_call *call);
/* Makes stable every completed write to the file, through any open. */
int rdmanfs_fs_fsync(struct rdmanfs_fs_file *file,
		     const struct rdmanfs_fs_call *call);

/* Space, holes and copies, which NFSv4.2 has */

/* "mode" is 0, or FALLOC_FL_PUNCH_HOLE with FALLOC_FL_KEEP_SIZE. */
int rdmanfs_fs_fallocate(struct rdmanfs_fs_file *file, int mode,
			 uint64_t offset, uint64_t length,
			 const struct rdmanfs_fs_call *call);
/* For SEEK_DATA and SEEK_HOLE. If the server cannot tell, all is data. */
int rdmanfs_fs_lseek(struct rdmanfs_fs_file *file, uint64_t offset, int whence,
		     uint64_t *found, const struct rdmanfs_fs_call *call);
/*
 * Has the server clone or copy, and returns the count, which may be short.
 * After -EOPNOTSUPP or -EXDEV, read and write instead.
 */
int rdmanfs_fs_copy_file_range(struct rdmanfs_fs_file *from,
			       uint64_t from_offset, struct rdmanfs_fs_file *to,
			       uint64_t to_offset, size_t count,
			       const struct rdmanfs_fs_call *call);

/* Attributes. st_dev and st_ino are the server's fsid and file id. */

int rdmanfs_fs_stat(struct rdmanfs_fs *fs, const char *path, struct stat *st,
		    const struct rdmanfs_fs_call *call);
int rdmanfs_fs_lstat(struct rdmanfs_fs *fs, const char *path, struct stat *st,
		     const struct rdmanfs_fs_call *call);
int rdmanfs_fs_fstat(struct rdmanfs_fs_file *file, struct stat *st,
		     const struct rdmanfs_fs_call *call);

int rdmanfs_fs_truncate(struct rdmanfs_fs *fs, const char *path, uint64_t size,
			const struct rdmanfs_fs_call *call);
int rdmanfs_fs_ftruncate(struct rdmanfs_fs_file *file, uint64_t size,
			 const struct rdmanfs_fs_call *call);
int rdmanfs_fs_chmod(struct rdmanfs_fs *fs, const char *path, mode_t mode,
		     const struct rdmanfs_fs_call *call);
/* An id of (uint32_t)-1 is left as it is. */
int rdmanfs_fs_chown(struct rdmanfs_fs *fs, const char *path, uint32_t uid,
		     uint32_t gid, const struct rdmanfs_fs_call *call);
/* Two times or NULL, as for utimensat(2). */
int rdmanfs_fs_utimens(struct rdmanfs_fs *fs, const char *path,
		       const struct timespec *times,
		       const struct rdmanfs_fs_call *call);

enum {
	RDMANFS_FS_SET_MODE = 1 << 0,
	RDMANFS_FS_SET_UID = 1 << 1,
	RDMANFS_FS_SET_GID = 1 << 2,
	RDMANFS_FS_SET_ATIME = 1 << 3,
	RDMANFS_FS_SET_MTIME = 1 << 4,
};

/* Sets those members of "st" at once. A last name that is a link is not
 * followed. */
int rdmanfs_fs_setattr(struct rdmanfs_fs *fs, const char *path,
		       const struct stat *st, unsigned int which,
		       const struct rdmanfs_fs_call *call);

/*
 * Extended attributes: "user.*" on NFSv4.2, "system.nfs4_acl" on NFSv4, and
 * "system.posix_acl_access" and "system.posix_acl_default" on NFSv3.
 */

int rdmanfs_fs_getxattr(struct rdmanfs_fs *fs, const char *path,
			const char *name, void *value, size_t size,
			const struct rdmanfs_fs_call *call);
int rdmanfs_fs_listxattr(struct rdmanfs_fs *fs, const char *path, char *list,
			 size_t size, const struct rdmanfs_fs_call *call);
int rdmanfs_fs_setxattr(struct rdmanfs_fs *fs, const char *path,
			const char *name, const void *value, size_t size,
			int flags, const struct rdmanfs_fs_call *call);
int rdmanfs_fs_removexattr(struct rdmanfs_fs *fs, const char *path,
			   const char *name,
			   const struct rdmanfs_fs_call *call);

/* Names */

int rdmanfs_fs_mkdir(struct rdmanfs_fs *fs, const char *path, mode_t mode,
		     const struct rdmanfs_fs_call *call);
int rdmanfs_fs_mknod(struct rdmanfs_fs *fs, const char *path, mode_t mode,
		     dev_t device, const struct rdmanfs_fs_call *call);
int rdmanfs_fs_rmdir(struct rdmanfs_fs *fs, const char *path,
		     const struct rdmanfs_fs_call *call);
/* A file that is open here lives on, under a ".nfs" name, until it is closed.
 */
int rdmanfs_fs_unlink(struct rdmanfs_fs *fs, const char *path,
		      const struct rdmanfs_fs_call *call);
int rdmanfs_fs_rename(struct rdmanfs_fs *fs, const char *path,
		      const char *new_path, const struct rdmanfs_fs_call *call);
/*
 * A rename that looks neither name up, and so takes one round trip. Its errors
 * are the server's, and it spares an open file only under a cached name.
 */
int rdmanfs_fs_replace(struct rdmanfs_fs *fs, const char *path,
		       const char *new_path,
		       const struct rdmanfs_fs_call *call);
int rdmanfs_fs_link(struct rdmanfs_fs *fs, const char *path,
		    const char *new_path, const struct rdmanfs_fs_call *call);
int rdmanfs_fs_symlink(struct rdmanfs_fs *fs, const char *text,
		       const char *new_path,
		       const struct rdmanfs_fs_call *call);
/* Returns the length and ends the text with NUL; -ERANGE if it has no room. */
int rdmanfs_fs_readlink(struct rdmanfs_fs *fs, const char *path, char *text,
			size_t size, const struct rdmanfs_fs_call *call);

/* Listings */

/* It can grow; only the library makes one. */
struct rdmanfs_fs_entry {
	const char *name; /* never "." or ".." */
	const struct stat *st; /* as by lstat; NULL if that takes a call */
};

enum {
	/* Asks the server and caches no entry: faster, unless they are used. */
	RDMANFS_FS_UNCACHED = 1 << 0,
};

/* Lists a whole directory, in the server's order, and returns the count. */
int rdmanfs_fs_list(struct rdmanfs_fs *fs, const char *path, unsigned int flags,
		    struct rdmanfs_fs_listing **listing,
		    const struct rdmanfs_fs_call *call);
/* NULL past the last. Entries live as long as the listing. */
const struct rdmanfs_fs_entry *
rdmanfs_fs_listing_entry(const struct rdmanfs_fs_listing *listing,
			 size_t index);
void rdmanfs_fs_listing_destroy(struct rdmanfs_fs_listing *listing);

/* Open directories: for listing in parts, and as the "dir" of a call */

/* "flags" is 0 or O_NOFOLLOW. It needs no right to the directory itself. */
int rdmanfs_fs_opendir(struct rdmanfs_fs *fs, const char *path, int flags,
		       struct rdmanfs_fs_dir **dir,
		       const struct rdmanfs_fs_call *call);
/*
 * Lists the next part, with the flags of rdmanfs_fs_list(), and returns the
 * count: 0, and an empty listing, at the end. One call at a time, or -EBUSY.
 * After a failure all later ones fail alike.
 */
int rdmanfs_fs_readdir(struct rdmanfs_fs_dir *dir, unsigned int flags,
		       struct rdmanfs_fs_listing **listing,
		       const struct rdmanfs_fs_call *call);
/* Never blocks. Calls in flight go on. */
void rdmanfs_fs_closedir(struct rdmanfs_fs_dir *dir);

#ifdef __cplusplus
}
#endif

#endif
