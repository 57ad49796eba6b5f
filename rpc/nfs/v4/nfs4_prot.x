/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The parts of NFSv4.1 (RFC 8881) and NFSv4.2 (RFC 7862) that this client
 * speaks. Sections are the former's. Unions have only the arms that we send or
 * accept.
 *
 * No result holds a pointer, so decoding never allocates: what is of variable
 * length has a type from wire.h, which keeps it in place or skips it.
 */
#ifdef RPC_HDR
%#include "rpc/nfs/v4/wire.h"
#endif
#ifdef RPC_XDR
%#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

/* Section 15.1. The statuses shared with NFSv3 appear only where we act. */
enum nfsstat4 {
	NFS4_OK = 0,
	NFS4ERR_BADHANDLE = 10001,
	NFS4ERR_NOTSUPP = 10004,
	NFS4ERR_BADTYPE = 10007,
	NFS4ERR_DELAY = 10008,
	NFS4ERR_SAME = 10009,
	NFS4ERR_DENIED = 10010,
	NFS4ERR_EXPIRED = 10011,
	NFS4ERR_LOCKED = 10012,
	NFS4ERR_GRACE = 10013,
	NFS4ERR_FHEXPIRED = 10014,
	NFS4ERR_SHARE_DENIED = 10015,
	NFS4ERR_WRONGSEC = 10016,
	NFS4ERR_CLID_INUSE = 10017,
	NFS4ERR_RESOURCE = 10018,
	NFS4ERR_MOVED = 10019,
	NFS4ERR_MINOR_VERS_MISMATCH = 10021,
	NFS4ERR_STALE_CLIENTID = 10022,
	NFS4ERR_STALE_STATEID = 10023,
	NFS4ERR_OLD_STATEID = 10024,
	NFS4ERR_BAD_STATEID = 10025,
	NFS4ERR_NOT_SAME = 10027,
	NFS4ERR_LOCK_RANGE = 10028,
	NFS4ERR_SYMLINK = 10029,
	NFS4ERR_ATTRNOTSUPP = 10032,
	NFS4ERR_NO_GRACE = 10033,
	NFS4ERR_BADXDR = 10036,
	NFS4ERR_OPENMODE = 10038,
	NFS4ERR_BADOWNER = 10039,
	NFS4ERR_BADCHAR = 10040,
	NFS4ERR_BADNAME = 10041,
	NFS4ERR_BAD_RANGE = 10042,
	NFS4ERR_LOCK_NOTSUPP = 10043,
	NFS4ERR_OP_ILLEGAL = 10044,
	NFS4ERR_DEADLOCK = 10045,
	NFS4ERR_FILE_OPEN = 10046,
	NFS4ERR_ADMIN_REVOKED = 10047,
	NFS4ERR_BADSESSION = 10052,
	NFS4ERR_BADSLOT = 10053,
	NFS4ERR_COMPLETE_ALREADY = 10054,
	NFS4ERR_CONN_NOT_BOUND_TO_SESSION = 10055,
	NFS4ERR_SEQ_MISORDERED = 10063,
	NFS4ERR_SEQUENCE_POS = 10064,
	NFS4ERR_REQ_TOO_BIG = 10065,
	NFS4ERR_REP_TOO_BIG = 10066,
	NFS4ERR_REP_TOO_BIG_TO_CACHE = 10067,
	NFS4ERR_RETRY_UNCACHED_REP = 10068,
	NFS4ERR_TOO_MANY_OPS = 10070,
	NFS4ERR_OP_NOT_IN_SESSION = 10071,
	NFS4ERR_SEQ_FALSE_RETRY = 10076,
	NFS4ERR_BAD_HIGH_SLOT = 10077,
	NFS4ERR_DEADSESSION = 10078,
	NFS4ERR_WRONG_TYPE = 10083,
	NFS4ERR_DELEG_REVOKED = 10087,
	NFS4ERR_UNION_NOTSUPP = 10090,
	NFS4ERR_OFFLOAD_DENIED = 10091,
	NFS4ERR_OFFLOAD_NO_REQS = 10094,
	NFS4ERR_NOXATTR = 10095,
	NFS4ERR_XATTR2BIG = 10096
};

/* Section 16.2.1 */
const NFSPROC4_COMPOUND = 1;

enum nfs_opnum4 {
	OP_ACCESS = 3,
	OP_CLOSE = 4,
	OP_COMMIT = 5,
	OP_CREATE = 6,
	OP_DELEGRETURN = 8,
	OP_GETATTR = 9,
	OP_GETFH = 10,
	OP_LINK = 11,
	OP_LOCK = 12,
	OP_LOCKT = 13,
	OP_LOCKU = 14,
	OP_LOOKUP = 15,
	OP_LOOKUPP = 16,
	OP_NVERIFY = 17,
	OP_OPEN = 18,
	OP_PUTFH = 22,
	OP_PUTROOTFH = 24,
	OP_READ = 25,
	OP_READDIR = 26,
	OP_READLINK = 27,
	OP_REMOVE = 28,
	OP_RENAME = 29,
	OP_RESTOREFH = 31,
	OP_SAVEFH = 32,
	OP_SETATTR = 34,
	OP_VERIFY = 37,
	OP_WRITE = 38,
	OP_BIND_CONN_TO_SESSION = 41,
	OP_EXCHANGE_ID = 42,
	OP_CREATE_SESSION = 43,
	OP_DESTROY_SESSION = 44,
	OP_FREE_STATEID = 45,
	OP_SEQUENCE = 53,
	OP_TEST_STATEID = 55,
	OP_DESTROY_CLIENTID = 57,
	OP_RECLAIM_COMPLETE = 58,
	OP_ALLOCATE = 59,
	OP_COPY = 60,
	OP_DEALLOCATE = 62,
	OP_OFFLOAD_CANCEL = 66,
	OP_OFFLOAD_STATUS = 67,
	OP_SEEK = 69,
	OP_CLONE = 71,
	OP_GETXATTR = 72,
	OP_SETXATTR = 73,
	OP_LISTXATTRS = 74,
	OP_REMOVEXATTR = 75,
	OP_ILLEGAL = 10044
};

/* Sections 5.6 and 5.7 */
enum fattr4_number {
	FATTR4_SUPPORTED_ATTRS = 0,
	FATTR4_TYPE = 1,
	FATTR4_CHANGE = 3,
	FATTR4_SIZE = 4,
	FATTR4_FSID = 8,
	FATTR4_LEASE_TIME = 10,
	FATTR4_RDATTR_ERROR = 11,
	FATTR4_ACL = 12,
	FATTR4_FILEHANDLE = 19,
	FATTR4_FILEID = 20,
	FATTR4_FILES_AVAIL = 21,
	FATTR4_FILES_FREE = 22,
	FATTR4_FILES_TOTAL = 23,
	FATTR4_MAXFILESIZE = 27,
	FATTR4_MAXLINK = 28,
	FATTR4_MAXNAME = 29,
	FATTR4_MAXREAD = 30,
	FATTR4_MAXWRITE = 31,
	FATTR4_MODE = 33,
	FATTR4_NUMLINKS = 35,
	FATTR4_OWNER = 36,
	FATTR4_OWNER_GROUP = 37,
	FATTR4_RAWDEV = 41,
	FATTR4_SPACE_AVAIL = 42,
	FATTR4_SPACE_FREE = 43,
	FATTR4_SPACE_TOTAL = 44,
	FATTR4_SPACE_USED = 45,
	FATTR4_TIME_ACCESS = 47,
	FATTR4_TIME_ACCESS_SET = 48,
	FATTR4_TIME_METADATA = 52,
	FATTR4_TIME_MODIFY = 53,
	FATTR4_TIME_MODIFY_SET = 54,
	FATTR4_MODE_UMASK = 81 /* RFC 8275 */
};

/* Sections 3.2 and 3.3 */
typedef opaque verifier4[8];
typedef opaque sessionid4[16];
typedef string component4<255>;

enum nfs_ftype4 {
	NF4REG = 1,
	NF4DIR = 2,
	NF4BLK = 3,
	NF4CHR = 4,
	NF4LNK = 5,
	NF4SOCK = 6,
	NF4FIFO = 7
};

enum time_how4 {
	SET_TO_SERVER_TIME4 = 0,
	SET_TO_CLIENT_TIME4 = 1
};

struct specdata4 {
	uint32_t specdata1;
	uint32_t specdata2;
};

struct change_info4 {
	bool atomic;
	uint64_t before;
	uint64_t after;
};

struct stateid4 {
	uint32_t seqid;
	opaque other[12];
};

struct state_owner4 {
	uint64_t clientid;
	number4 owner;
};

/* Section 18.1 */
struct ACCESS4resok {
	uint32_t supported;
	uint32_t access;
};

/* Section 18.2 */
struct CLOSE4args {
	uint32_t seqid;
	stateid4 open_stateid;
};

/* Section 18.3 */
struct COMMIT4args {
	uint64_t offset;
	uint32_t count;
};

/* Section 18.4 */
union createtype4 switch (nfs_ftype4 type) {
case NF4LNK:
	string linkdata<4095>;
case NF4BLK:
case NF4CHR:
	specdata4 devdata;
case NF4SOCK:
case NF4FIFO:
case NF4DIR:
	void;
};

struct CREATE4args {
	createtype4 objtype;
	component4 objname;
	new_fattr4 createattrs;
};

struct CREATE4resok {
	change_info4 cinfo;
	attrset4 attrset;
};

/* Sections 18.10 to 18.12 */
enum nfs_lock_type4 {
	READ_LT = 1,
	WRITE_LT = 2,
	READW_LT = 3,
	WRITEW_LT = 4
};

struct open_to_lock_owner4 {
	uint32_t open_seqid;
	stateid4 open_stateid;
	uint32_t lock_seqid;
	state_owner4 lock_owner;
};

struct exist_lock_owner4 {
	stateid4 lock_stateid;
	uint32_t lock_seqid;
};

union locker4 switch (bool new_lock_owner) {
case TRUE:
	open_to_lock_owner4 open_owner;
case FALSE:
	exist_lock_owner4 lock_owner;
};

struct LOCK4args {
	nfs_lock_type4 locktype;
	bool reclaim;
	uint64_t offset;
	uint64_t length;
	locker4 locker;
};

struct LOCK4denied {
	uint64_t offset;
	uint64_t length;
	nfs_lock_type4 locktype;
	uint64_t clientid;
	skipped4 owner;
};

struct LOCKT4args {
	nfs_lock_type4 locktype;
	uint64_t offset;
	uint64_t length;
	state_owner4 owner;
};

struct LOCKU4args {
	nfs_lock_type4 locktype;
	uint32_t seqid;
	stateid4 lock_stateid;
	uint64_t offset;
	uint64_t length;
};

/* Section 18.16 */
const OPEN4_SHARE_ACCESS_READ = 0x1;
const OPEN4_SHARE_ACCESS_WRITE = 0x2;
const OPEN4_SHARE_ACCESS_WANT_NO_DELEG = 0x400;

enum createmode4 {
	UNCHECKED4 = 0,
	GUARDED4 = 1
};

struct createhow4 {
	createmode4 mode;
	new_fattr4 createattrs;
};

union openflag4 switch (bool create) {
case TRUE:
	createhow4 how;
case FALSE:
	void;
};

enum open_delegation_type4 {
	OPEN_DELEGATE_NONE = 0,
	OPEN_DELEGATE_READ = 1,
	OPEN_DELEGATE_WRITE = 2,
	OPEN_DELEGATE_NONE_EXT = 3
};

enum open_claim_type4 {
	CLAIM_NULL = 0,
	CLAIM_PREVIOUS = 1,
	CLAIM_FH = 4,
	CLAIM_DELEG_CUR_FH = 5
};

union open_claim4 switch (open_claim_type4 claim) {
case CLAIM_NULL:
	component4 file;
case CLAIM_PREVIOUS:
	open_delegation_type4 delegate_type;
case CLAIM_FH:
	void;
case CLAIM_DELEG_CUR_FH:
	stateid4 delegation;
};

struct OPEN4args {
	uint32_t seqid;
	uint32_t share_access;
	uint32_t share_deny;
	state_owner4 owner;
	openflag4 openhow;
	open_claim4 claim;
};

struct nfsace4 {
	uint32_t type;
	uint32_t flag;
	uint32_t access_mask;
	skipped4 who;
};

struct open_read_delegation4 {
	stateid4 stateid;
	bool recall;
	nfsace4 permissions;
};

struct open_write_delegation4 {
	stateid4 stateid;
	bool recall;
	uint32_t limitby;
	uint64_t limit; /* both arms of nfs_space_limit4 take 8 bytes */
	nfsace4 permissions;
};

enum why_no_delegation4 {
	WND4_NOT_WANTED = 0,
	WND4_CONTENTION = 1,
	WND4_RESOURCE = 2
};

union open_none_delegation4 switch (why_no_delegation4 why) {
case WND4_CONTENTION:
case WND4_RESOURCE:
	bool server_will_call;
default:
	void;
};

union open_delegation4 switch (open_delegation_type4 type) {
case OPEN_DELEGATE_NONE:
	void;
case OPEN_DELEGATE_READ:
	open_read_delegation4 read;
case OPEN_DELEGATE_WRITE:
	open_write_delegation4 write;
case OPEN_DELEGATE_NONE_EXT:
	open_none_delegation4 whynone;
};

struct OPEN4resok {
	stateid4 stateid;
	change_info4 cinfo;
	uint32_t rflags;
	attrset4 attrset;
	open_delegation4 delegation;
};

/* Section 18.22 */
struct READ4args {
	stateid4 stateid;
	uint64_t offset;
	uint32_t count;
};

/* Section 18.23 */
struct READDIR4args {
	uint64_t cookie;
	verifier4 cookieverf;
	uint32_t dircount;
	uint32_t maxcount;
	bitmap4 attr_request;
};

/* Section 18.26 */
struct RENAME4args {
	component4 oldname;
	component4 newname;
};

struct RENAME4resok {
	change_info4 source_cinfo;
	change_info4 target_cinfo;
};

/* Section 18.30 */
struct SETATTR4args {
	stateid4 stateid;
	new_fattr4 obj_attributes;
};

/* Section 18.32 */
enum stable_how4 {
	UNSTABLE4 = 0,
	DATA_SYNC4 = 1,
	FILE_SYNC4 = 2
};

struct WRITE4args {
	stateid4 stateid;
	uint64_t offset;
	stable_how4 stable;
	opaque data<1048576>;
};

struct WRITE4resok {
	uint32_t count;
	stable_how4 committed;
	verifier4 writeverf;
};

/* Section 18.34. The arguments and the result have the same form. */
const CDFC4_FORE = 0x1;
const CDFC4_FORE_OR_BOTH = 0x3;
const CDFS4_BACK = 0x2;

struct BIND_CONN_TO_SESSION4 {
	sessionid4 sessionid;
	uint32_t dir;
	bool use_conn_in_rdma_mode;
};

/* Section 18.35 */
const EXCHGID4_FLAG_USE_NON_PNFS = 0x00010000;
const EXCHGID4_FLAG_CONFIRMED_R = 0x80000000;

enum state_protect_how4 {
	SP4_NONE = 0
};

union state_protect4 switch (state_protect_how4 how) {
case SP4_NONE:
	void;
};

struct nfs_impl_id4 {
	skipped4 domain;
	skipped4 name;
	int64_t seconds;
	uint32_t nseconds;
};

/* An array of at most one element is, on the wire, an option. */
union optional_impl_id4 switch (bool present) {
case TRUE:
	nfs_impl_id4 id;
case FALSE:
	void;
};

struct EXCHANGE_ID4args {
	verifier4 verifier;
	string ownerid<1024>;
	uint32_t flags;
	state_protect4 state_protect;
	optional_impl_id4 client_impl_id;
};

struct EXCHANGE_ID4resok {
	uint64_t clientid;
	uint32_t sequenceid;
	uint32_t flags;
	state_protect4 state_protect;
	uint64_t minor_id;
	bytes4 major_id;
	bytes4 server_scope;
	optional_impl_id4 server_impl_id;
};

/* Section 18.36 */
const CREATE_SESSION4_FLAG_CONN_BACK_CHAN = 0x2;

union optional_ird4 switch (bool present) {
case TRUE:
	uint32_t ird;
case FALSE:
	void;
};

struct channel_attrs4 {
	uint32_t headerpadsize;
	uint32_t maxrequestsize;
	uint32_t maxresponsesize;
	uint32_t maxresponsesize_cached;
	uint32_t maxoperations;
	uint32_t maxrequests;
	optional_ird4 rdma_ird;
};

struct CREATE_SESSION4args {
	uint64_t clientid;
	uint32_t sequence;
	uint32_t flags;
	channel_attrs4 fore_chan_attrs;
	channel_attrs4 back_chan_attrs;
	uint32_t cb_program;
	uint32_t sec_flavors<1>; /* AUTH_NONE, which has no parameters */
};

struct CREATE_SESSION4resok {
	sessionid4 sessionid;
	uint32_t sequence;
	uint32_t flags;
	channel_attrs4 fore_chan_attrs;
	channel_attrs4 back_chan_attrs;
};

/* Section 18.46 */
const SEQ4_STATUS_CB_PATH_DOWN = 0x01;
const SEQ4_STATUS_EXPIRED_ALL_STATE_REVOKED = 0x08;
const SEQ4_STATUS_EXPIRED_SOME_STATE_REVOKED = 0x10;
const SEQ4_STATUS_ADMIN_STATE_REVOKED = 0x20;
const SEQ4_STATUS_RECALLABLE_STATE_REVOKED = 0x40;
const SEQ4_STATUS_RESTART_RECLAIM_NEEDED = 0x100;
const SEQ4_STATUS_CB_PATH_DOWN_SESSION = 0x200;
const SEQ4_STATUS_BACKCHANNEL_FAULT = 0x400;

struct SEQUENCE4args {
	sessionid4 sessionid;
	uint32_t sequenceid;
	uint32_t slotid;
	uint32_t highest_slotid;
	bool cachethis;
};

struct SEQUENCE4resok {
	sessionid4 sessionid;
	uint32_t sequenceid;
	uint32_t slotid;
	uint32_t highest_slotid;
	uint32_t target_highest_slotid;
	uint32_t status_flags;
};

/* Section 18.48, for one stateid at a time */
struct TEST_STATEID4args {
	stateid4 stateids<1>;
};

union TEST_STATEID4resok switch (bool present) {
case TRUE:
	uint32_t status;
};

/* Section 19.2 */
const CB_COMPOUND = 1;

enum nfs_cb_opnum4 {
	OP_CB_GETATTR = 3,
	OP_CB_RECALL = 4,
	OP_CB_RECALL_ANY = 8,
	OP_CB_RECALL_SLOT = 10,
	OP_CB_SEQUENCE = 11,
	OP_CB_NOTIFY_LOCK = 13,
	OP_CB_NOTIFY_DEVICEID = 14, /* the last of NFSv4.1 */
	OP_CB_OFFLOAD = 15
};

/* Section 20.9 */
struct referring_call4 {
	uint32_t sequenceid;
	uint32_t slotid;
};

/* Without the lists of those, which follow */
struct CB_SEQUENCE4args {
	sessionid4 sessionid;
	uint32_t sequenceid;
	uint32_t slotid;
	uint32_t highest_slotid;
	bool cachethis;
};

/* RFC 7862 sections 15.1 and 15.4: of ALLOCATE, and of DEALLOCATE */
struct ALLOCATE4args {
	stateid4 stateid;
	uint64_t offset;
	uint64_t length;
};

/* RFC 7862 section 15.13 */
struct CLONE4args {
	stateid4 src_stateid;
	stateid4 dst_stateid;
	uint64_t src_offset;
	uint64_t dst_offset;
	uint64_t count;
};

/* RFC 7862 section 15.2 */
struct COPY4args {
	CLONE4args range;
	bool consecutive;
	bool synchronous;
	uint32_t source_servers; /* a list's length; 0 */
};

union optional_stateid4 switch (bool present) {
case TRUE:
	stateid4 id;
case FALSE:
	void;
};

struct write_response4 {
	optional_stateid4 callback_id;
	uint64_t count;
	stable_how4 committed;
	verifier4 writeverf;
};

struct COPY4resok {
	write_response4 response;
	bool consecutive;
	bool synchronous;
};

/* RFC 7862 section 15.9 */
union optional_status4 switch (bool present) {
case TRUE:
	uint32_t status;
case FALSE:
	void;
};

struct OFFLOAD_STATUS4resok {
	uint64_t count;
	optional_status4 complete;
};

/* RFC 7862 section 15.11 */
enum data_content4 {
	NFS4_CONTENT_DATA = 0,
	NFS4_CONTENT_HOLE = 1
};

struct SEEK4args {
	stateid4 stateid;
	uint64_t offset;
	data_content4 what;
};

struct SEEK4resok {
	bool eof;
	uint64_t offset;
};

/* RFC 8276 section 8.4 */
enum setxattr_option4 {
	SETXATTR4_EITHER = 0,
	SETXATTR4_CREATE = 1,
	SETXATTR4_REPLACE = 2
};

struct SETXATTR4args {
	setxattr_option4 option;
	component4 key;
	opaque value<65536>;
};

struct LISTXATTRS4args {
	uint64_t cookie;
	uint32_t maxcount;
};
