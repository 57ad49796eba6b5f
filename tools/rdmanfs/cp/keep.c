// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/keep.h"

#include <rdmanfs.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/rdmanfs/cp/mark.h"

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define NFS4_ACL "system.nfs4_acl"
#define USER_PREFIX "user."
/* A header and three entries say no more than a mode does. */
#define PLAIN_ACL_BYTES (4 + 3 * 8)

#define SET_OWNERS (RDMANFS_FS_SET_UID | RDMANFS_FS_SET_GID)
#define SET_TIMES (RDMANFS_FS_SET_ATIME | RDMANFS_FS_SET_MTIME)

/* The file that has the attributes, and the one that gets them. */
struct pair {
	const struct item *item;
	const struct place *from;
	const char *name;
	const struct place *to;
	const char *new_name;
};

static void report(const struct pair *pair, const char *what, int error)
{
	if (error < 0)
		item_refuse(pair->item, DESTINATION, "cannot keep %s: %s", what,
			    strerror(-error));
}

static bool is_absent(int rc)
{
	return rc == -ENODATA || rc == -EOPNOTSUPP;
}

bool has_default_acl(const struct place *place)
{
	return place_getxattr(place, PLACE_ITSELF, DEFAULT_ACL, NULL, 0) > 0;
}

bool has_nfs4_acl(const struct place *place)
{
	return place_getxattr(place, PLACE_ITSELF, NFS4_ACL, NULL, 0) > 0;
}

/* "may_have_one" if the copy could have been given one that the source lacks.
 */
static int keep_posix_acl(const struct pair *pair, const char *key,
			  bool may_have_one)
{
	int plain = strcmp(key, ACCESS_ACL) ? 0 : PLAIN_ACL_BYTES;
	char value[RDMANFS_MAX_XATTR];
	int rc = place_getxattr(pair->from, pair->name, key, value,
				sizeof(value));

	if (rc > plain)
		return place_setxattr(pair->to, pair->new_name, key, value,
				      (size_t)rc);
	if (rc < 0 && !is_absent(rc))
		return rc;
	if (!may_have_one ||
	    place_getxattr(pair->to, pair->new_name, key, NULL, 0) <= plain)
		return 0;
	return place_removexattr(pair->to, pair->new_name, key);
}

/* Every file on NFSv4 has one, so it is no error if the destination takes none.
 */
static int keep_nfs4_acl(const struct pair *pair)
{
	char value[RDMANFS_MAX_XATTR];
	int rc;

	if (!pair->item->copy->takes_nfs4_acls)
		return 0;
	rc = place_getxattr(pair->from, pair->name, NFS4_ACL, value,
			    sizeof(value));
	if (rc <= 0)
		return is_absent(rc) ? 0 : rc;
	rc = place_setxattr(pair->to, pair->new_name, NFS4_ACL, value,
			    (size_t)rc);
	return is_absent(rc) ? 0 : rc;
}

static void keep_acls(const struct pair *pair, bool is_dir)
{
	const struct item *item = pair->item;
	/* Unless it has a temporary name, it may be one that was there before.
	 */
	bool may_have_one = item->folder->may_give_acls || is_dir ||
			    pair->new_name == item->new_name;
	int rc = keep_posix_acl(pair, ACCESS_ACL, may_have_one);

	if (!rc && is_dir)
		rc = keep_posix_acl(pair, DEFAULT_ACL, may_have_one);
	report(pair, "the ACL", rc ?: keep_nfs4_acl(pair));
}

static int keep_xattr(const struct pair *pair, const char *key)
{
	char value[RDMANFS_MAX_XATTR];
	int size = place_getxattr(pair->from, pair->name, key, value,
				  sizeof(value));

	return size < 0 ? size :
			  place_setxattr(pair->to, pair->new_name, key, value,
					 (size_t)size);
}

/* As for cp -a, it is no error if either side has no such thing. */
static void keep_xattrs(const struct pair *pair)
{
	char list[RDMANFS_MAX_XATTR + 1];
	int size =
		place_listxattr(pair->from, pair->name, list, sizeof(list) - 1);

	if (size < 0) {
		report(pair, "extended attributes", is_absent(size) ? 0 : size);
		return;
	}
	list[size] = '\0';
	for (const char *key = list; key < list + size;
	     key += strlen(key) + 1) {
		int rc = strncmp(key, USER_PREFIX, strlen(USER_PREFIX)) ?
				 0 :
				 keep_xattr(pair, key);

		report(pair, key, is_absent(rc) ? 0 : rc);
	}
}

/*
 * As in cp(1), a user who may not give a file away hears nothing of it, and the
 * file then loses its set-ID bits. Returns the error of the owners in *denied.
 */
static int set_attributes(const struct pair *pair, struct stat st,
			  unsigned int which, int *denied)
{
	bool is_root = !geteuid();
	unsigned int owners = is_root ? SET_OWNERS : RDMANFS_FS_SET_GID;
	mode_t set_id;
	int rc;

	if (!is_root && st.st_uid != geteuid())
		st.st_mode &= ~S_ISUID;
	/* A server drops them when the owners are set in the same call. */
	set_id = st.st_mode & (S_ISUID | S_ISGID);
	st.st_mode &= ~set_id;
	rc = place_setattr(pair->to, pair->new_name, &st, which | owners);
	if (rc == -EPERM || rc == -EACCES || rc == -EINVAL) {
		*denied = is_root ? rc : 0;
		return place_setattr(pair->to, pair->new_name, &st, which);
	}
	st.st_mode |= set_id;
	return rc || !set_id ? rc :
			       place_setattr(pair->to, pair->new_name, &st,
					     RDMANFS_FS_SET_MODE);
}

static bool gets_mark(const struct item *item)
{
	return !item_is_stream(item) && item->st.st_size > SMALL_FILE_BYTES;
}

void keep_source_attributes(const struct item *item, const struct place *to,
			    const char *name)
{
	const struct pair pair = { item, &item->from, item->name, to, name };
	struct stat st = item->st;
	bool is_link = S_ISLNK(st.st_mode);
	int denied = 0;
	int rc;

	if (gets_mark(item))
		st.st_atim.tv_nsec =
			mark_of(item->copy->mark_seed, &st, st.st_mtim);
	if (item->copy->with_xattrs &&
	    (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)))
		keep_xattrs(&pair);
	rc = set_attributes(&pair, st,
			    SET_TIMES | (is_link ? 0 : RDMANFS_FS_SET_MODE),
			    &denied);
	report(&pair, rc ? "the mode and times" : "the owner", rc ?: denied);
	if (!is_link)
		keep_acls(&pair, S_ISDIR(st.st_mode));
}

void keep_old_attributes(const struct item *item, const char *name,
			 const struct stat *old)
{
	const struct place *to = &item->folder->to;
	const struct pair pair = { item, to, item->new_name, to, name };
	struct stat st = *old;
	int denied;

	st.st_mode &= ACCESSPERMS;
	report(&pair, "the mode",
	       set_attributes(&pair, st, RDMANFS_FS_SET_MODE, &denied));
	keep_acls(&pair, false);
}

/* A copy with no mark is only slower to check, so that is no error. */
void keep_mark(const struct item *item, const char *name, bool sets_mode)
{
	const struct place *to = &item->folder->to;
	unsigned int which = sets_mode ? RDMANFS_FS_SET_MODE : 0;
	struct stat st = { 0 };
	int rc;

	if (gets_mark(item) && !place_stat(to, name, false, &st)) {
		st.st_atim.tv_nsec =
			mark_of(item->copy->mark_seed, &item->st, st.st_mtim);
		which |= RDMANFS_FS_SET_ATIME;
	}
	st.st_mode = place_less_umask(item->st.st_mode & ACCESSPERMS);
	rc = which ? place_setattr(to, name, &st, which) : 0;
	if (sets_mode)
		report(&(struct pair){ .item = item }, "the mode", rc);
}

bool has_mark(const struct item *item, const struct stat *st)
{
	return gets_mark(item) &&
	       st->st_atim.tv_nsec ==
		       mark_of(item->copy->mark_seed, &item->st, st->st_mtim);
}
