// SPDX-License-Identifier: BSD-3-Clause
/*
 * differ SEED COUNT MOUNTED REFERENCE
 *
 * Applies the same random operations to two empty folders, as root, and stops
 * at the first whose result, errno or data differs. It prints a line every 100
 * operations. These differences are allowed, and no others:
 *
 *  - .nfs names, which keep an open file alive once it is unlinked. They are
 *    left out of listings and of that file's link count, and such files are
 *    closed before a directory is removed or replaced.
 *  - Times, except a modification time that has just been set.
 *    DIFFER_NO_LINK_TIMES in the environment leaves out that of a symbolic
 *    link too, which NFS-Ganesha does not set.
 *  - The sizes and link counts of directories.
 */
#include "tests/data/differ/differ.h"
#include "tests/data/number.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HISTORY 4096
#define SHOWN 20

static struct side mounted, reference;
/* The reference's inode, for each handle whose file has lost a name. */
static ino_t unlinked[HANDLES];
static char history[HISTORY][200];
static unsigned long steps;

static void open_side(struct side *side, const char *path)
{
	side->root_path = path;
	side->root = open(path, O_PATH | O_DIRECTORY);
	side->seen = malloc(MAX_LENGTH);
	if (side->root < 0 || !side->seen)
		err(2, "%s", path);
	memset(side->fds, -1, sizeof(side->fds));
}

static long run_on(struct side *side, const struct operation *op,
		   const struct step *step)
{
	long result;

	side->seen_length = 0;
	result = op->run(side, step);
	return result < 0 ? -errno : result;
}

static void record(const struct operation *op, const struct step *step,
		   long result)
{
	char *line = history[steps++ % HISTORY];
	struct stat st = { 0 };

	if (op->operand == ON_HANDLE || op->run == do_open)
		fstat(reference.fds[step->handle], &st);
	else
		fstatat(reference.root, step->path, &st, AT_SYMLINK_NOFOLLOW);
	snprintf(
		line, sizeof(history[0]),
		"%lu %s '%.24s' '%.24s' handle %u inode %lu flags %o offset %ld length %zu = %ld",
		steps, op->name, step->path, step->path2, step->handle,
		st.st_ino, step->flags, step->offset, step->length, result);
	while ((line = strchr(line, '\n')))
		*line = '?';
}

static void show_seen(const char *name, const struct side *side, long result,
		      size_t from)
{
	fprintf(stderr, "%s: %ld (%s), %zu bytes:", name, result,
		result < 0 ? strerror(-result) : "ok", side->seen_length);
	fputc(' ', stderr);
	for (size_t i = from; i < side->seen_length && i < from + 60; i++) {
		unsigned char c = side->seen[i];

		fprintf(stderr, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
	}
	fputc('\n', stderr);
}

/* DIFFER_HISTORY in the environment shows all the steps that are kept. */
static void report(long got, long wanted)
{
	unsigned long shown = getenv("DIFFER_HISTORY") ? HISTORY : SHOWN;
	size_t at = 0;

	for (unsigned long i = steps > shown ? steps - shown : 0; i < steps;
	     i++)
		fprintf(stderr, "%s\n", history[i % HISTORY]);
	while (at < mounted.seen_length && at < reference.seen_length &&
	       mounted.seen[at] == reference.seen[at])
		at++;
	show_seen("mounted", &mounted, got, at < 40 ? 0 : at);
	show_seen("reference", &reference, wanted, at < 40 ? 0 : at);
	errx(1, "step %lu differs, from byte %zu", steps, at);
}

static long compare(const struct operation *op, const struct step *step)
{
	long wanted = run_on(&reference, op, step);
	long got = run_on(&mounted, op, step);

	record(op, step, wanted);
	if (got != wanted || mounted.seen_length != reference.seen_length ||
	    memcmp(mounted.seen, reference.seen, mounted.seen_length) != 0)
		report(got, wanted);
	return wanted;
}

static void close_handle(unsigned int handle)
{
	static const struct operation op = { "close", do_close, ON_HANDLE, 0 };
	struct step step = { .handle = handle };

	if (reference.fds[handle] >= 0)
		compare(&op, &step);
}

static ino_t inode_of(int fd, const char *path, int flags)
{
	struct stat st;

	return fstatat(fd, path, &st, flags | AT_EMPTY_PATH) ? 0 : st.st_ino;
}

static bool has_lost_a_name(ino_t inode)
{
	for (unsigned int i = 0; i < HANDLES; i++) {
		if (inode && unlinked[i] == inode)
			return true;
	}
	return false;
}

/* Notes each handle that may keep a .nfs name alive. */
static void note_unlinked(ino_t victim)
{
	ino_t inodes[HANDLES];

	for (unsigned int i = 0; i < HANDLES; i++) {
		inodes[i] = inode_of(reference.fds[i], "", 0);
		if (inodes[i] != victim && !has_lost_a_name(inodes[i]))
			inodes[i] = 0;
	}
	memcpy(unlinked, inodes, sizeof(unlinked));
}

/* Returns the inode that the step may unlink, or 0. */
static ino_t prepare(const struct operation *op, struct step *step)
{
	const char *victim = op->run == do_rename ? step->path2 : step->path;
	int fd = op->operand == ON_HANDLE ? reference.fds[step->handle] :
					    reference.root;
	struct stat st;

	if (op->run == do_open)
		close_handle(step->handle);
	step->hide_links = has_lost_a_name(inode_of(fd, step->path, 0));
	step->hide_link_times = getenv("DIFFER_NO_LINK_TIMES");

	if ((op->run != do_unlink && op->run != do_rmdir &&
	     op->run != do_rename) ||
	    fstatat(reference.root, victim, &st, AT_SYMLINK_NOFOLLOW))
		return 0;
	for (unsigned int i = 0; i < HANDLES; i++) {
		if (unlinked[i] && S_ISDIR(st.st_mode) && op->run != do_unlink)
			close_handle(i);
	}
	return st.st_ino;
}

/* In an empty tree most paths lead nowhere, for the first thousand steps. */
static void make_folders(void)
{
	static const struct operation op = { "mkdir", do_mkdir, ON_NEW, 0 };
	struct step step = { .mode = 0755 };

	for (int i = 0; i < 3; i++) {
		sprintf(step.path, "d%d", i);
		compare(&op, &step);
		for (int j = 0; j < 3; j++) {
			sprintf(step.path, "d%d/d%d", i, j);
			compare(&op, &step);
		}
	}
}

int main(int argc, char **argv)
{
	unsigned long count, succeeded = 0;
	struct step step;

	if (argc != 5)
		errx(2, "usage: differ SEED COUNT MOUNTED REFERENCE");
	draw_seed(number(argv[1]));
	count = number(argv[2]);
	open_side(&mounted, argv[3]);
	open_side(&reference, argv[4]);
	setlinebuf(stdout);
	fprintf(stderr, "seed %s\n", argv[1]);
	make_folders();

	for (unsigned long done = 1; done <= count; done++) {
		const struct operation *op = draw_step(&reference, &step);
		ino_t victim = prepare(op, &step);
		bool ok = compare(op, &step) >= 0;

		note_unlinked(ok ? victim : 0);
		succeeded += ok;
		if (done % 100 == 0)
			printf("%lu\n", done);
	}
	for (unsigned int i = 0; i < HANDLES; i++)
		close_handle(i);

	/* Agreeing on errors alone would prove little. */
	fprintf(stderr, "%lu of %lu operations succeeded\n", succeeded, count);
	return succeeded < count / 2;
}
