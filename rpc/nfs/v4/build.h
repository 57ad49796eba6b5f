/* SPDX-License-Identifier: BSD-3-Clause */
/* The build function of each primitive, and what they share. */
#ifndef RPC_NFS_V4_BUILD_H
#define RPC_NFS_V4_BUILD_H

#include "rpc/nfs/v4/call.h"

/* acl.c */
int nfs4_build_has_acl(struct nfs4_call *call);
/* What to allow for a result of unbounded length, of which we want so much. */
uint32_t nfs4_reply_room(const struct nfs4_call *call, uint32_t wanted);

/* xattr.c */
int nfs4_build_get_xattr(struct nfs4_call *call);
int nfs4_build_set_xattr(struct nfs4_call *call);

/* umask.c: NFS4_SEND if it must first ask the server, and else 0. */
int nfs4_need_umask_known(struct nfs4_call *call);
/* After that: gives op->make's mode to what is being made. */
void nfs4_set_new_mode(const struct nfs4_call *call, new_fattr4 *fattr);

/* names.c */
int nfs4_build_getattr(struct nfs4_call *call);
int nfs4_build_access(struct nfs4_call *call);
int nfs4_build_lookup(struct nfs4_call *call);
int nfs4_build_readlink(struct nfs4_call *call);
int nfs4_build_make(struct nfs4_call *call); /* MKDIR, SYMLINK and MKNOD */
int nfs4_build_link(struct nfs4_call *call);
int nfs4_build_remove(struct nfs4_call *call); /* and RMDIR */
int nfs4_build_rename(struct nfs4_call *call);
int nfs4_build_statfs(struct nfs4_call *call);
int nfs4_build_limits(struct nfs4_call *call);
int nfs4_build_readdir(struct nfs4_call *call);

/* Once the directory's attributes have been read after a change to it. */
void nfs4_note_change(struct rdmanfs_change *change, const change_info4 *info);
/* After a step that made a name: the new object, and its directory. */
void nfs4_describe_new(struct nfs4_call *call);
/* Finishes that, looking the name up if those steps failed. */
int nfs4_finish_new(struct nfs4_call *call, const change_info4 *info);

/* file.c */
int nfs4_build_read(struct nfs4_call *call);
int nfs4_build_write(struct nfs4_call *call);
int nfs4_build_commit(struct nfs4_call *call);
int nfs4_build_setattr(struct nfs4_call *call);

/* Begins a compound with op->file's stateid: 0, or what build should return. */
int nfs4_begin_io(struct nfs4_call *call, enum nfs4_stat stat,
		  nfs4_finish_fn finish, stateid4 *stateid);
/* The stateid by which to read another file in it; -EIO for a lost lock. */
int nfs4_source_stateid(const struct nfs4_call *call,
			const struct rdmanfs_file *file, stateid4 *stateid);
/* The last steps, after one that has changed op->file. They may fail. */
void nfs4_describe_change(struct nfs4_call *call);

/* space.c */
int nfs4_build_allocate(struct nfs4_call *call); /* and DEALLOCATE */
int nfs4_build_seek(struct nfs4_call *call);

/* copy.c */
int nfs4_build_copy(struct nfs4_call *call);

/* open.c */
int nfs4_build_open(struct nfs4_call *call);
int nfs4_build_open_name(struct nfs4_call *call);
int nfs4_build_create(struct nfs4_call *call);
/* Opens again, or with more access, and then builds the operation anew. */
int nfs4_build_reopen(struct nfs4_call *call, struct nfs4_open *open,
		      uint32_t access);

/* lock.c */
int nfs4_build_lock(struct nfs4_call *call);
int nfs4_build_test_lock(struct nfs4_call *call);
int nfs4_build_close(struct nfs4_call *call);

/* whole-file.c */
int nfs4_build_read_whole(struct nfs4_call *call);
int nfs4_build_write_whole(struct nfs4_call *call);

#endif
