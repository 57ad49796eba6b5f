// SPDX-License-Identifier: BSD-3-Clause
/*
 * An application that a test steers: one command a line, one line in answer.
 * Between commands it sleeps in read(), outside the library.
 *
 *   puppet SERVER:/FOLDER OPTIONS
 *
 *   write N, read N      submit I/O on block N of the file "data"
 *   create NAME, remove NAME, rename NAME NAME      submit that
 *   wait                 wait for all that was submitted: "ok", or an error
 *   pending              how many are left after progress that does not wait
 *   drop                 drop every connection
 *   fork idle            leave a child that does nothing
 *   fork heir            stay attached, and let a child attach and take over
 *   count WHAT           up, reconnects, resends, attempts or probes
 *   list WHAT            each connection's device, calls, in_flight or quad
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <rdmanfs.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK_SIZE ((size_t)64 << 10)
#define BLOCKS 16
#define MAX_CREATED 8

static struct rdmanfs *fs;
static struct rpcrdma_client *client;
static struct rdmanfs_result folder = { .size = sizeof(folder) };
static struct rdmanfs_file *data, *created[MAX_CREATED];
static char *blocks;
static unsigned int pending, created_count;
static int first_error;

/* Block 0 is all 'a', block 1 all 'b'... */
static char letter_of(const char *block)
{
	return (char)('a' + (block - blocks) / BLOCK_SIZE);
}

/* A read's context is its block. */
static void done(void *context, int status)
{
	const char *block = context;

	if (block && status >= 0 &&
	    (status != BLOCK_SIZE || block[0] != letter_of(block) ||
	     memcmp(block, block + 1, BLOCK_SIZE - 1) != 0))
		status = -EILSEQ;
	if (status < 0 && !first_error)
		first_error = status;
	pending--;
}

static int submit(const char *verb, const char *first, const char *second)
{
	struct rdmanfs_call call = { .size = sizeof(call), .done = done };
	size_t offset = strtoul(first, NULL, 10) % BLOCKS * BLOCK_SIZE;
	char *block = blocks + offset;

	if (!strcmp(verb, "write")) {
		memset(block, letter_of(block), BLOCK_SIZE);
		return rdmanfs_write(data, block, BLOCK_SIZE, offset,
				     RDMANFS_WRITE_STABLE, NULL, &call);
	}
	if (!strcmp(verb, "read")) {
		memset(block, 0, BLOCK_SIZE);
		call.context = block;
		return rdmanfs_read(data, block, BLOCK_SIZE, offset, NULL,
				    &call);
	}
	if (!strcmp(verb, "create") && created_count < MAX_CREATED)
		return rdmanfs_create(fs, &folder.fh, first, O_RDWR | O_EXCL,
				      0644, &created[created_count++], NULL,
				      &call);
	if (!strcmp(verb, "remove"))
		return rdmanfs_remove(fs, &folder.fh, first, NULL, &call);
	if (!strcmp(verb, "rename"))
		return rdmanfs_rename(fs, &folder.fh, first, &folder.fh, second,
				      NULL, &call);
	return -EINVAL;
}

static struct rpcrdma_connection_info info_of(unsigned int connection)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	if (rpcrdma_connection_info(client, connection, &info))
		abort();
	return info;
}

static uint64_t counter(struct rpcrdma_connection_info info, const char *what)
{
	if (!strcmp(what, "up"))
		return info.up != 0;
	if (!strcmp(what, "reconnects"))
		return info.reconnects;
	if (!strcmp(what, "resends"))
		return info.resends;
	if (!strcmp(what, "attempts"))
		return info.connect_attempts;
	if (!strcmp(what, "probes"))
		return info.probes;
	abort();
}

static void count(const char *what)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < rpcrdma_connection_count(client); i++)
		sum += counter(info_of(i), what);
	printf("%" PRIu64, sum);
}

static void list(const char *what)
{
	for (unsigned int i = 0; i < rpcrdma_connection_count(client); i++) {
		struct rpcrdma_connection_info info = info_of(i);

		if (!strcmp(what, "device"))
			printf("%s ", info.device);
		else if (!strcmp(what, "calls"))
			printf("%" PRIu64 " ", info.calls);
		else if (!strcmp(what, "in_flight"))
			printf("%u ", info.in_flight);
		else
			printf("%s:%u>%s:%u ", info.local_address,
			       info.local_port, info.remote_address,
			       info.remote_port);
	}
}

static void answer(int rc)
{
	fputs(rc ? strerrorname_np(-rc) : "ok", stdout);
}

static void obey(const char *verb, const char *first, const char *second)
{
	int rc = 0;

	if (!strcmp(verb, "wait")) {
		while (pending)
			rpcrdma_progress(client, -1);
		answer(first_error);
		first_error = 0;
	} else if (!strcmp(verb, "pending")) {
		while (rpcrdma_progress(client, 0) > 0)
			continue;
		printf("%u", pending);
	} else if (!strcmp(verb, "drop")) {
		for (unsigned int i = rpcrdma_connection_count(client); i--;)
			rc |= rpcrdma_connection_drop(client, i);
		answer(rc);
	} else if (!strcmp(verb, "count")) {
		count(first);
	} else if (!strcmp(verb, "list")) {
		list(first);
	} else {
		rc = submit(verb, first, second);
		pending += !rc;
		answer(rc);
	}
	putchar('\n');
}

static int attach(const char *where, const char *how)
{
	struct rdmanfs_options *options = NULL;
	struct rdmanfs_target *target = NULL;
	int rc = rdmanfs_options_create(0, &options);

	if (!rc)
		rc = rdmanfs_options_parse(options, how);
	if (!rc)
		rc = rdmanfs_target_parse(where, &target);
	if (!rc)
		rc = rdmanfs_attach(target, options, RDMANFS_ATTACH_ABOVE, &fs);
	rdmanfs_target_destroy(target);
	rdmanfs_options_destroy(options);
	if (rc)
		return rc;
	client = rdmanfs_client(fs);
	rc = rdmanfs_resolve(fs, rdmanfs_subpath(fs), &folder);
	if (!rc)
		rc = rdmanfs_create(fs, &folder.fh, "data", O_RDWR, 0644, &data,
				    NULL, NULL);
	return rc ? rc :
		    rpcrdma_buffer_alloc(client, BLOCKS * BLOCK_SIZE,
					 (void **)&blocks);
}

/* Returns in the process that takes the next command. */
static int fork_as(const char *role, const char *where, const char *how)
{
	bool heir = !strcmp(role, "heir");
	pid_t child = fork();
	int status = -1;

	if (child < 0)
		return -errno;
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (heir)
			return attach(where, how);
		for (;;)
			pause();
	}
	if (!heir)
		return 0;
	waitpid(child, &status, 0);
	exit(status || rdmanfs_detach(fs) ? EXIT_FAILURE : EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	int rc = argc == 3 ? attach(argv[1], argv[2]) : -EINVAL;
	char line[128];

	if (rc) {
		fprintf(stderr, "puppet: %s: %s\n", strerror(-rc),
			rdmanfs_last_error());
		return EXIT_FAILURE;
	}
	setlinebuf(stdout);
	puts("ok");
	while (fgets(line, sizeof(line), stdin) &&
	       strcmp(line, "quit\n") != 0) {
		char verb[32] = "", first[32] = "", second[32] = "";

		if (sscanf(line, "%31s %31s %31s", verb, first, second) <= 0)
			continue;
		if (strcmp(verb, "fork") != 0) {
			obey(verb, first, second);
			continue;
		}
		answer(fork_as(first, argv[1], argv[2]));
		putchar('\n');
	}
	return rdmanfs_detach(fs) ? EXIT_FAILURE : EXIT_SUCCESS;
}
