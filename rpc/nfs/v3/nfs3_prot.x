/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * NFS version 3, after the definitions of RFC 1813.
 *
 * A reply is a status and then one of the structures here. Lists, data and
 * handles in replies are left to the decoders, because rpcgen's routines would
 * recurse, and allocate what the wire asks for. So are attributes, for speed.
 */
#ifdef RPC_XDR
%#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

const NFS3_FHSIZE = 64;
const NFS3_VERFSIZE = 8;

/* The statuses that call for more than an errno */
const NFS3_OK = 0;
const NFS3ERR_NOTSUPP = 10004;
const NFS3ERR_JUKEBOX = 10008;

enum nfsproc3 {
	NFSPROC3_NULL = 0,
	NFSPROC3_GETATTR = 1,
	NFSPROC3_SETATTR = 2,
	NFSPROC3_LOOKUP = 3,
	NFSPROC3_ACCESS = 4,
	NFSPROC3_READLINK = 5,
	NFSPROC3_READ = 6,
	NFSPROC3_WRITE = 7,
	NFSPROC3_CREATE = 8,
	NFSPROC3_MKDIR = 9,
	NFSPROC3_SYMLINK = 10,
	NFSPROC3_MKNOD = 11,
	NFSPROC3_REMOVE = 12,
	NFSPROC3_RMDIR = 13,
	NFSPROC3_RENAME = 14,
	NFSPROC3_LINK = 15,
	NFSPROC3_READDIR = 16,
	NFSPROC3_READDIRPLUS = 17,
	NFSPROC3_FSSTAT = 18,
	NFSPROC3_FSINFO = 19,
	NFSPROC3_PATHCONF = 20,
	NFSPROC3_COMMIT = 21
};

/* Basic types (2.5, 2.6) */

enum ftype3 {
	NF3REG = 1,
	NF3DIR = 2,
	NF3BLK = 3,
	NF3CHR = 4,
	NF3LNK = 5,
	NF3SOCK = 6,
	NF3FIFO = 7
};

struct nfs_fh3 {
	opaque data<NFS3_FHSIZE>;
};

struct specdata3 {
	unsigned int specdata1;
	unsigned int specdata2;
};

struct nfstime3 {
	unsigned int seconds;
	unsigned int nseconds;
};

union set_uint32 switch (bool set_it) {
case TRUE:
	unsigned int value;
case FALSE:
	void;
};

union set_size3 switch (bool set_it) {
case TRUE:
	unsigned hyper value;
case FALSE:
	void;
};

enum time_how {
	DONT_CHANGE = 0,
	SET_TO_SERVER_TIME = 1,
	SET_TO_CLIENT_TIME = 2
};

union set_time3 switch (time_how set_it) {
case SET_TO_CLIENT_TIME:
	nfstime3 value;
default:
	void;
};

struct sattr3 {
	set_uint32 mode;
	set_uint32 uid;
	set_uint32 gid;
	set_size3 size;
	set_time3 atime;
	set_time3 mtime;
};

struct diropargs3 {
	nfs_fh3 dir;
	string name<>;
};

/* Arguments (3.3). A lone handle or diropargs3 stands for itself. */

union sattrguard3 switch (bool check) {
case TRUE:
	nfstime3 obj_ctime;
case FALSE:
	void;
};

struct SETATTR3args {
	nfs_fh3 object;
	sattr3 new_attributes;
	sattrguard3 guard;
};

struct ACCESS3args {
	nfs_fh3 object;
	unsigned int access;
};

/* Also COMMIT's */
struct READ3args {
	nfs_fh3 file;
	unsigned hyper offset;
	unsigned int count;
};

enum stable_how {
	UNSTABLE = 0,
	DATA_SYNC = 1,
	FILE_SYNC = 2
};

struct WRITE3args {
	nfs_fh3 file;
	unsigned hyper offset;
	unsigned int count;
	stable_how stable;
	opaque data<>;
};

enum createmode3 {
	UNCHECKED = 0,
	GUARDED = 1,
	EXCLUSIVE = 2
};

union createhow3 switch (createmode3 mode) {
case UNCHECKED:
case GUARDED:
	sattr3 obj_attributes;
case EXCLUSIVE:
	opaque verf[NFS3_VERFSIZE];
};

struct CREATE3args {
	diropargs3 where;
	createhow3 how;
};

struct MKDIR3args {
	diropargs3 where;
	sattr3 attributes;
};

struct SYMLINK3args {
	diropargs3 where;
	sattr3 symlink_attributes;
	string symlink_data<>;
};

struct devicedata3 {
	sattr3 dev_attributes;
	specdata3 spec;
};

union mknoddata3 switch (ftype3 type) {
case NF3CHR:
case NF3BLK:
	devicedata3 device;
case NF3SOCK:
case NF3FIFO:
	sattr3 pipe_attributes;
default:
	void;
};

struct MKNOD3args {
	diropargs3 where;
	mknoddata3 what;
};

struct RENAME3args {
	diropargs3 from;
	diropargs3 to;
};

struct LINK3args {
	nfs_fh3 file;
	diropargs3 link;
};

struct READDIR3args {
	nfs_fh3 dir;
	unsigned hyper cookie;
	opaque cookieverf[NFS3_VERFSIZE];
	unsigned int count;
};

struct READDIRPLUS3args {
	READDIR3args plain; /* whose count is dircount */
	unsigned int maxcount;
};

/* Results (3.3), after the attributes with which each begins */

struct FSSTAT3tail {
	unsigned hyper tbytes;
	unsigned hyper fbytes;
	unsigned hyper abytes;
	unsigned hyper tfiles;
	unsigned hyper ffiles;
	unsigned hyper afiles;
	unsigned int invarsec;
};

struct FSINFO3tail {
	unsigned int rtmax;
	unsigned int rtpref;
	unsigned int rtmult;
	unsigned int wtmax;
	unsigned int wtpref;
	unsigned int wtmult;
	unsigned int dtpref;
	unsigned hyper maxfilesize;
	nfstime3 time_delta;
	unsigned int properties;
};

struct PATHCONF3tail {
	unsigned int linkmax;
	unsigned int name_max;
	bool no_trunc;
	bool chown_restricted;
	bool case_insensitive;
	bool case_preserving;
};
