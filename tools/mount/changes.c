// SPDX-License-Identifier: BSD-3-Clause
/*
 * mount(8) adds the options of fstab, or else of the kernel, to those that were
 * typed. So most of a line repeats the mount's own: either as they are in
 * effect, or as they were asked for before the server had its say.
 */
#include "tools/mount/changes.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/message.h"

/* Whatever is in neither list is fixed by FUSE's INIT, the kernel or NFS. */
static const char *const of_the_daemon[] = {
	"sync",	       "async",	      "hard",	  "soft",	 "softerr",
	"timeo",       "retrans",     "nconnect", "credits",	 "inline",
	"memreg",      "wait",	      "tos",	  "ack_timeout", "failover",
	"workers",     "uncommitted", "acregmin", "acregmax",	 "acdirmin",
	"acdirmax",    "cto",	      "nocto",	  "lookupcache", "namecache",
	"delegations", NULL
};

static const char *const not_compared[] = {
	/* The kernel's alone. */
	"ro", "rw", "suid", "nosuid", "dev", "nodev", "exec", "noexec", "atime",
	"noatime",
	/* About the command, not the mount. */
	"remount", "sloppy", "retry", "fg", "bg", "foreground", NULL
};

struct comparison {
	const struct rdmanfs_options *given;
	struct rdmanfs_options *present, *asked;
	struct changes *changes;
	char refused[TEXT_MAX];
};

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

static void append(char list[TEXT_MAX], const char *item)
{
	size_t used = strlen(list);

	(void)snprintf(list + used, TEXT_MAX - used, "%s%s", used ? "," : "",
		       item);
}

static const char *text_in(const struct rdmanfs_options *options,
			   const char *name)
{
	return rdmanfs_options_text(options, name) ?: "";
}

static bool agree(const struct rdmanfs_options *one,
		  const struct rdmanfs_options *other, const char *name)
{
	return rdmanfs_options_number(one, name) ==
		       rdmanfs_options_number(other, name) &&
	       !strcmp(text_in(one, name), text_in(other, name));
}

static bool is_repeated(const struct comparison *c, const char *name)
{
	const struct rdmanfs_options *wanted = c->changes->wanted;

	if (agree(wanted, c->present, name))
		return true;
	if (!strcmp(name, "vers"))
		return !strcmp(text_in(wanted, name), "4") &&
		       text_in(c->present, name)[0] == '4';
	if (is_among(name, of_the_daemon))
		return false;
	if (c->asked)
		return agree(wanted, c->asked, name);
	/* An older daemon does not tell what was asked for. */
	return (!strcmp(name, "rsize") || !strcmp(name, "wsize")) &&
	       rdmanfs_options_number(wanted, name) >
		       rdmanfs_options_number(c->present, name);
}

/* If not, INIT has had the kernel check them at each read. */
static bool caches_files(const struct rdmanfs_options *options)
{
	return rdmanfs_options_number(options, "acregmin") &&
	       rdmanfs_options_number(options, "acregmax");
}

static bool may_change(const struct comparison *c, const char *name)
{
	if (!strcmp(name, "acregmin") || !strcmp(name, "acregmax"))
		return caches_files(c->changes->wanted) ==
		       caches_files(c->present);
	return is_among(name, of_the_daemon);
}

static int want(struct comparison *c, const char *name, const char *item)
{
	(void)name;
	return rdmanfs_options_parse(c->changes->wanted, item);
}

static int judge(struct comparison *c, const char *name, const char *item)
{
	if (!is_among(name, not_compared) && !is_repeated(c, name))
		append(may_change(c, name) ? c->changes->for_daemon :
					     c->refused,
		       item);
	return 0;
}

static int for_each_given(struct comparison *c,
			  int (*visit)(struct comparison *c, const char *name,
				       const char *item))
{
	char list[2 * TEXT_MAX], name[32], *rest = list;
	const char *item;
	int rc = 0;

	rdmanfs_options_format(c->given, list, sizeof(list));
	while (!rc && (item = strsep(&rest, ","))) {
		(void)snprintf(name, sizeof(name), "%.*s",
			       (int)strcspn(item, "="), item);
		if (rdmanfs_options_given(c->given, name))
			rc = visit(c, name, item);
	}
	return rc;
}

/* Sloppy, since the daemon may be of a later release. */
static int parse_new(const char *list, struct rdmanfs_options **options)
{
	return rdmanfs_options_create(RDMANFS_OPTIONS_MOUNT | RDMANFS_OPTIONS_SLOPPY, options) ?:
		       rdmanfs_options_parse(*options, list);
}

static int read_present(struct comparison *c, const struct mount_entry *mount,
			const struct json_object *report)
{
	const struct json_object *connections =
		json_object_object_get(report, "connections");
	const char *asked = json_get_text(report, "asked_options");
	char list[2 * TEXT_MAX];

	/* These two can hold without having been given. */
	(void)snprintf(list, sizeof(list), "%s,nconnect=%zu%s",
		       json_get_text(report, "options"),
		       json_object_array_length(connections),
		       mount->allow_other ? ",allow_other" : "");
	return parse_new(list, &c->present) ?:
		       *asked		    ? parse_new(asked, &c->asked) :
					      0;
}

static bool is_same_export(const struct rdmanfs_target *target,
			   const struct mount_entry *mount,
			   const struct rdmanfs_options *present)
{
	unsigned int port = rdmanfs_target_port(target);
	struct rdmanfs_target *mounted;
	bool same;

	if (rdmanfs_target_parse(mount->source, &mounted))
		return false;
	same = !strcasecmp(rdmanfs_target_server(target),
			   rdmanfs_target_server(mounted)) &&
	       !strcmp(rdmanfs_target_path(target),
		       rdmanfs_target_path(mounted) ?: "") &&
	       (!port || port == rdmanfs_options_number(present, "port"));
	rdmanfs_target_destroy(mounted);
	return same;
}

/* As mount(2) has it, a flag that is left out is cleared. */
static void judge_missing_flags(struct comparison *c)
{
	if (!rdmanfs_options_given(c->given, "sync"))
		judge(c, "async", "async");
	if (rdmanfs_options_number(c->present, "noopen") &&
	    !rdmanfs_options_number(c->given, "ro"))
		append(c->refused, "rw");
}

static int compare(struct comparison *c, const struct settings *settings,
		   const struct mount_entry *mount,
		   const struct json_object *report)
{
	if (read_present(c, mount, report) ||
	    rdmanfs_options_copy(c->present, &c->changes->wanted) ||
	    want(c, "async", "async") || for_each_given(c, want))
		return fail(-EINVAL, "%s: %s", settings->directory,
			    rdmanfs_last_error());
	if (!is_same_export(settings->target, mount, c->present))
		return fail(-EINVAL, "%s: a remount cannot change %s to %s",
			    settings->directory, mount->source,
			    settings->source);
	for_each_given(c, judge);
	judge_missing_flags(c);
	if (*c->refused)
		return fail(
			-EINVAL,
			"%s: a remount cannot apply '%s': unmount, and mount again",
			settings->directory, c->refused);
	return 0;
}

int changes_find(const struct settings *settings,
		 const struct mount_entry *mount,
		 const struct json_object *report, struct changes *changes)
{
	struct comparison c = { .given = settings->options,
				.changes = changes };
	int rc;

	*changes = (struct changes){ 0 };
	rc = compare(&c, settings, mount, report);
	rdmanfs_options_destroy(c.present);
	rdmanfs_options_destroy(c.asked);
	return rc;
}
