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
	bool has_failed;
};

static void report(struct pair *pair, const char *what, int error)
{
	if (error >= 0)
		return;
	pair->has_failed = true;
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
static int keep_posix_acl(struct pair *pair, const char *key, bool may_have_one)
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
static int keep_nfs4_acl(struct pair *pair)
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

/* For when the group's bits were meant for another group, or as an ACL's mask.
 */
static void narrow_group(struct pair *pair)
{
	struct stat st;

	if (place_stat(pair->to, pair->new_name, false, &st))
		return;
	st.st_mode &= ~S_IRWXG | (st.st_mode & S_IRWXO) << 3;
	report(pair, "the mode",
	       place_setattr(pair->to, pair->new_name, &st,
			     RDMANFS_FS_SET_MODE));
}

static void keep_acls(struct pair *pair, bool is_dir)
{
	const struct item *item = pair->item;
	/* Unless it has a temporary name, it may be one that was there before.
	 */
	bool may_have_one = item->folder->may_give_acls || is_dir ||
			    pair->new_name == item->new_name;
	int rc = keep_posix_acl(pair, ACCESS_ACL, may_have_one);

	if (rc)
		narrow_group(pair);
	else if (is_dir)
		rc = keep_posix_acl(pair, DEFAULT_ACL, may_have_one);
	report(pair, "the ACL", rc ?: keep_nfs4_acl(pair));
}

static int keep_xattr(struct pair *pair, const char *key)
{
	char value[RDMANFS_MAX_XATTR];
	int size = place_getxattr(pair->from, pair->name, key, value,
				  sizeof(value));

	return size < 0 ? size :
			  place_setxattr(pair->to, pair->new_name, key, value,
					 (size_t)size);
}

/* As for cp -a, it is no error if either side has no such thing. */
static void keep_xattrs(struct pair *pair)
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

/* A file that we may not give away loses its set-ID bits, and *denied says why.
 */
static int set_attributes(struct pair *pair, struct stat st, unsigned int which,
			  int *denied)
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
		*denied = rc;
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
	struct pair pair = { item, &item->from, item->name, to, name, false };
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
	/* As with cp(1), only root hears of the owners. */
	report(&pair, rc ? "the mode and times" : "the owner",
	       rc || geteuid() ? rc : denied);
	if (!is_link)
		keep_acls(&pair, S_ISDIR(st.st_mode));
	/* Without the mark, --resume tries again. */
	if (pair.has_failed && gets_mark(item))
		place_setattr(to, name, &item->st, RDMANFS_FS_SET_ATIME);
}

void keep_old_attributes(const struct item *item, const char *name,
			 const struct stat *old)
{
	const struct place *to = &item->folder->to;
	struct pair pair = { item, to, item->new_name, to, name, false };
	struct stat st = *old;
	int denied = 0;

	if (old->st_uid == geteuid() ? old->st_mode & S_IRUSR :
				       old->st_mode & S_IROTH)
		keep_xattrs(&pair);
	st.st_mode &= ACCESSPERMS;
	report(&pair, "the mode",
	       set_attributes(&pair, st, RDMANFS_FS_SET_MODE, &denied));
	keep_acls(&pair, false);
	if (denied && !place_stat(to, name, false, &st) &&
	    st.st_gid != old->st_gid)
		narrow_group(&pair);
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
