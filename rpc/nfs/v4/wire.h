/* SPDX-License-Identifier: BSD-3-Clause */
/* The types of nfs4_prot.x for which rpcgen would allocate. */
#ifndef RPC_NFS_V4_WIRE_H
#define RPC_NFS_V4_WIRE_H

#include <rdmanfs.h>
#include <stdbool.h>

#define NFS4_OPAQUE_LIMIT 1024
#define NFS4_BITMAP_WORDS 8

/* opaque<NFS4_OPAQUE_LIMIT>, kept */
typedef struct {
	unsigned int len;
	char data[NFS4_OPAQUE_LIMIT];
} bytes4;

/* The same, of which only the length is kept; sent empty */
typedef unsigned int skipped4;

/* An opaque of 8 bytes, only ever sent */
typedef uint64_t number4;

/* Every attribute that we get has a number below 64. */
typedef uint64_t bitmap4;
/* The same, of what a server has set: those above are dropped. */
typedef uint64_t attrset4;

enum nfs4_owner_kind {
	NFS4_USER,
	NFS4_GROUP,
	NFS4_OWNER_KINDS
};

/* A fattr4 with values to set, only ever sent */
typedef struct {
	const struct rdmanfs_attr *attr; /* may be NULL for only the mode */
	unsigned int which; /* RDMANFS_SET_* */
	uint32_t mode;
	uint32_t umask; /* unless it is 0, the mode goes with it */
	const char *owner_names[NFS4_OWNER_KINDS]; /* NULL sends the number */
} new_fattr4;

/* Bytes of at most "room", decoded in place. */
bool_t nfs4_xdr_bounded(XDR *xdrs, void *data, unsigned int *len,
			unsigned int room);
bool_t nfs4_xdr_time(XDR *xdrs, struct rdmanfs_time *time);

bool_t xdr_bytes4(XDR *xdrs, bytes4 *bytes);
bool_t xdr_skipped4(XDR *xdrs, skipped4 *len);
bool_t xdr_number4(XDR *xdrs, number4 *number);
bool_t xdr_bitmap4(XDR *xdrs, bitmap4 *bitmap);
bool_t xdr_attrset4(XDR *xdrs, attrset4 *bitmap);
bool_t xdr_nfs_fh4(XDR *xdrs, struct rdmanfs_fh *fh);
bool_t xdr_new_fattr4(XDR *xdrs, new_fattr4 *fattr); /* attr-encode.c */

#endif
