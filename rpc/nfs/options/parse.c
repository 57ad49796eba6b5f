// SPDX-License-Identifier: BSD-3-Clause
/* From a comma-separated list to struct rdmanfs_options. */
#include <ctype.h>
#include <errno.h>
#include <rdmanfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/options/table.h"

/* One option. Messages quote it as it was typed. */
struct item {
	const char *typed;
	const char *name;
	const char *value; /* NULL if there is no '=' */
};

static int refuse(const struct item *item, const char *reason)
{
	return nfs_fail(-EINVAL, "option '%.200s': %s", item->typed, reason);
}

/* For what "sloppy" forgives. */
static int refuse_unless_sloppy(const struct rdmanfs_options *options,
				const struct item *item, const char *reason)
{
	return options->values[OPT_SLOPPY] ? 0 : refuse(item, reason);
}

static int set(struct rdmanfs_options *options, const struct item *item, int id,
	       uint32_t value)
{
	const struct option_spec *spec = &option_specs[id];
	unsigned int takers = RDMANFS_OPTIONS_MOUNT |
			      (spec->of_caches ? RDMANFS_OPTIONS_CACHES : 0);

	if (spec->mount_only && value != spec->unmounted &&
	    !(options->flags & takers))
		return refuse_unless_sloppy(options, item,
					    "only a mount can honour it");
	options->values[id] = spec->round ? spec->round(value) : value;
	options->given[id] = true;
	return 0;
}

static int refuse_word(const struct item *item, const struct option_spec *spec)
{
	char reason[128] = "the value must be";
	const char *separator = " ";

	for (int i = 0; i < MAX_OPTION_WORDS; i++) {
		size_t used = strlen(reason);

		if (!spec->words[i])
			continue;
		snprintf(reason + used, sizeof(reason) - used, "%s%s",
			 separator, spec->words[i]);
		separator = i + 2 < MAX_OPTION_WORDS && spec->words[i + 2] ?
				    ", " :
				    " or ";
	}
	return refuse(item, reason);
}

static int set_word(struct rdmanfs_options *options, const struct item *item,
		    int id)
{
	int index = option_word_index(&option_specs[id], item->value);

	if (index < 0)
		return refuse_word(item, &option_specs[id]);
	if (id == OPT_VERS) {
		if (index == VERS_4 && options->minor_given)
			return 0;
		options->minor_given = false;
	}
	return set(options, item, id, (uint32_t)index);
}

static int set_minor_version(struct rdmanfs_options *options,
			     const struct item *item)
{
	bool is_1 = !strcmp(item->value, "1");

	if (!is_1 && strcmp(item->value, "2") != 0)
		return refuse(item, "the value must be 1 or 2");
	if (options->values[OPT_VERS] == VERS_3)
		return refuse(item, "vers=3 has no minor version");
	options->minor_given = true;
	return set(options, item, OPT_VERS, is_1 ? VERS_4_1 : VERS_4_2);
}

/* How far a suffix such as "k", "KB" or "MiB" shifts; -1 if it is none. */
static int size_shift(const char *suffix)
{
	static const char units[] = "kmg";
	const char *unit = strchr(units, tolower((unsigned char)*suffix));

	if (!unit)
		return -1;
	suffix++;
	if (*suffix && strcasecmp(suffix, "b") != 0 &&
	    strcasecmp(suffix, "ib") != 0)
		return -1;
	return 10 * (int)(unit - units + 1);
}

static int set_number(struct rdmanfs_options *options, const struct item *item,
		      int id)
{
	const struct option_spec *spec = &option_specs[id];
	int base = strncasecmp(item->value, "0x", 2) ? 10 : 16;
	char *end, reason[80];
	unsigned long long number = strtoull(item->value, &end, base);
	int shift = *end ? -1 : 0;

	if (*end && spec->kind == OPTION_BYTES)
		shift = size_shift(end);
	if (isdigit((unsigned char)item->value[0]) && shift >= 0 &&
	    number <= spec->max >> shift && number << shift >= spec->min)
		return set(options, item, id, (uint32_t)(number << shift));

	snprintf(reason, sizeof(reason),
		 "the value must be a whole number from %u to %u", spec->min,
		 spec->max);
	return refuse(item, reason);
}

static int set_cache_times(struct rdmanfs_options *options,
			   const struct item *item)
{
	int rc = 0;

	for (int id = OPT_ACREGMIN; !rc && id <= OPT_ACDIRMAX; id++)
		rc = set_number(options, item, id);
	return rc;
}

/* Addresses and names, whose meaning is checked when they are used. */
static int set_text(struct rdmanfs_options *options, const struct item *item,
		    int id)
{
	size_t length = strlen(item->value);

	if (length >= OPTION_TEXT_SIZE)
		return refuse(item, "the value is too long");
	for (const char *c = item->value; *c; c++)
		if (!isgraph((unsigned char)*c) || *c == ',' || *c == '"')
			return refuse(item,
				      "no address or name has such characters");
	memcpy(options->texts[id - FIRST_TEXT_OPTION], item->value, length + 1);
	return set(options, item, id, 1);
}

/* Returns -ENOENT, with no message, if no option has the name. */
static int set_by_name(struct rdmanfs_options *options, const struct item *item)
{
	bool actimeo = !strcasecmp(item->name, "actimeo");
	bool minor = !strcasecmp(item->name, "minorversion");
	int id = option_by_name(item->name);

	if (id < 0 && !actimeo && !minor)
		return -ENOENT;
	if (!item->value || !*item->value)
		return refuse(item, "it needs a value");
	if (actimeo)
		return set_cache_times(options, item);
	if (minor)
		return set_minor_version(options, item);

	switch (option_specs[id].kind) {
	case OPTION_WORD:
		return set_word(options, item, id);
	case OPTION_TEXT:
		return set_text(options, item, id);
	default:
		return set_number(options, item, id);
	}
}

static int apply_item(struct rdmanfs_options *options, const struct item *item)
{
	uint32_t value;
	int id = option_by_keyword(item->name, &value);
	int rc;

	if (id >= 0)
		return item->value ? refuse(item, "it takes no value") :
				     set(options, item, id, value);
	rc = set_by_name(options, item);
	if (rc != -ENOENT)
		return rc;
	if (options->values[OPT_SLOPPY])
		return 0;
	return nfs_fail(-EINVAL, "unknown option '%.200s'", item->typed);
}

static int apply(struct rdmanfs_options *options, const char *typed)
{
	const char *option = option_unalias(typed);
	const char *reason = option_refusal(option);
	size_t name_length = strcspn(option, "=");
	char name[32];
	struct item item = {
		.typed = typed,
		.name = name,
		.value = option[name_length] ? option + name_length + 1 : NULL,
	};

	if (option_has_no_effect(option))
		return 0;
	if (reason)
		return refuse(&item, reason);
	if (option_is_unsupported(option))
		return refuse_unless_sloppy(options, &item,
					    "it is not supported");
	/* A name that is cut short here is longer than any that we know. */
	snprintf(name, sizeof(name), "%.*s", (int)name_length, option);
	return apply_item(options, &item);
}

/*
 * Copies the list with a NUL after each option, and returns the end; NULL if a
 * quote is left open. Spaces round ',' and '=' go, and so do the double quotes
 * that protect commas in mount(8).
 */
static char *split(const char *list, char *out)
{
	const char *part = out; /* where the name or the value begins */
	bool quoted = false;

	for (;; list++) {
		if (*list == '"') {
			quoted = !quoted;
		} else if (!*list || (!quoted && strchr(",=", *list))) {
			while (out > part && isspace((unsigned char)out[-1]))
				out--;
			*out++ = *list == '=' ? '=' : '\0';
			part = out;
			if (!*list)
				return quoted ? NULL : out;
		} else if (out > part || !isspace((unsigned char)*list)) {
			*out++ = *list;
		}
	}
}

static int apply_all(struct rdmanfs_options *options, const char *first,
		     const char *end)
{
	const char *option;
	int rc = 0;

	/* It covers the options before it too. */
	for (option = first; option < end; option += strlen(option) + 1)
		if (!strcasecmp(option, "sloppy"))
			options->values[OPT_SLOPPY] = 1;
	for (option = first; !rc && option < end; option += strlen(option) + 1)
		if (*option)
			rc = apply(options, option);
	return rc;
}

int rdmanfs_options_parse(struct rdmanfs_options *options, const char *list)
{
	struct rdmanfs_options draft = *options;
	const char *end;
	char *items;
	int rc;

	if (!list)
		return 0;
	items = malloc(strlen(list) + 1);
	if (!items)
		return nfs_fail(-ENOMEM, "out of memory");
	end = split(list, items);
	if (end)
		rc = apply_all(&draft, items, end);
	else
		rc = nfs_fail(-EINVAL, "a quote is not closed in '%.200s'",
			      list);
	free(items);
	if (!rc)
		*options = draft;
	return rc;
}
