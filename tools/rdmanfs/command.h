/* SPDX-License-Identifier: BSD-3-Clause */
/* The commands of rdmanfs(1). Each returns the exit status. */
#ifndef TOOLS_RDMANFS_COMMAND_H
#define TOOLS_RDMANFS_COMMAND_H

#include <rdmanfs.h>
#include <stdbool.h>

/* The command line, once the flags and the number of operands are checked. */
struct invocation {
	struct rdmanfs_options *options;
	char *option_list; /* the same as text, or NULL */
	char **operands;
	int nr_operands;
	const char *interval;
	const char *count;
	bool json;
	bool prometheus;
	bool all; /* for cp, --archive */
	bool long_format;
	bool strict;
	bool recursive;
	bool preserve;
	bool resume;
};

/* The exit status of two steps together. */
static inline int worse(int status, int other)
{
	return other > status ? other : status;
}

int command_stat(const struct invocation *invocation);
int command_upgrade(const struct invocation *invocation);
int command_doctor(const struct invocation *invocation);
int command_ls(const struct invocation *invocation);
int command_cat(const struct invocation *invocation);
int command_cp(const struct invocation *invocation);

#endif
