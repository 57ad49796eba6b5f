// SPDX-License-Identifier: BSD-3-Clause
/*
 * Threads do everything at once to a few names, while the server answers out of
 * order. The seed fixes each one's draws, but not their interleaving.
 */
#include <sched.h>

#include "rpc/fs/io.h"
#include "rpc/fs/lookup.h"
#include "rpc/fs/namespace.h"
#include "tests/sim/fs/fixture.h"

#define THREADS 4
#define ROUNDS 40
#define ACTIONS 40 /* of each thread, in a round */
#define NAMES 4

struct worker {
	pthread_t thread;
	unsigned int number;
	unsigned int seed;
	struct user user;
	struct fs_file *shared; /* of which one byte is this worker's */
	struct fs_file *held; /* any of the names in dispute */
	unsigned int successes;
	char failure[128];
};

static const char *const names[NAMES] = { "a", "b", "dir/a", "dir/b" };
static atomic_uint running;

#define expect(worker, condition)                                              \
	((condition) || (worker)->failure[0] ?                                 \
		 (void)0 :                                                     \
		 (void)snprintf((worker)->failure, sizeof((worker)->failure),  \
				"line %d: %s", __LINE__, #condition))

static unsigned int draw(struct worker *worker, unsigned int choices)
{
	return (unsigned int)rand_r(&worker->seed) % choices; /* NOLINT */
}

static const char *any_name(struct worker *worker)
{
	return names[draw(worker, NAMES)];
}

/* Another worker may always have been first. */
static void note(struct worker *worker, int rc)
{
	expect(worker, !rc || rc == -ENOENT || rc == -EEXIST || rc == -ESTALE ||
			       rc == -ECANCELED);
	worker->successes += !rc;
}

static void reopen(struct worker *worker)
{
	if (worker->held)
		fs_file_release(worker->held);
	note(worker,
	     user_open(&worker->user, any_name(worker),
		       O_CREAT | O_RDWR | (draw(worker, 2) ? O_TRUNC : 0),
		       &worker->held));
}

static void use_held(struct worker *worker)
{
	char text[TREE_FILE_BYTES + 1];

	if (!worker->held)
		return;
	note(worker, file_write(worker->held, draw(worker, 8), "text"));
	if (draw(worker, 2))
		note(worker, file_read(worker->held, text));
}

static void change_name(struct worker *worker)
{
	const char *name = any_name(worker), *to_name = any_name(worker);

	if (!draw(worker, 3))
		note(worker, user_unlink(&worker->user, name));
	else if (draw(worker, 3))
		note(worker, user_rename(&worker->user, name, to_name));
	else
		note(worker, user_link(&worker->user, name, to_name));
}

static void look(struct worker *worker)
{
	struct stat st;

	note(worker, user_stat(&worker->user, any_name(worker), &st));
	note(worker, user_access(&worker->user, any_name(worker), R_OK));
	expect(worker, user_list(&worker->user, "") >= 2);
	pass_seconds(draw(worker, 8));
}

static void write_own_byte(struct worker *worker)
{
	const char letter[2] = { (char)('a' + draw(worker, 26)) };
	char text[TREE_FILE_BYTES + 1];

	expect(worker, !file_write(worker->shared, worker->number, letter));
	if (draw(worker, 2)) {
		expect(worker, !file_read(worker->shared, text));
		expect(worker, text[worker->number] == letter[0]);
	}
	expect(worker, !file_fsync(worker->shared));
	expect(worker, tree_stat("shared").stable[worker->number] == letter[0]);
}

/* Whatever the others do to its directory, a name of its own behaves. */
static void use_own_name(struct worker *worker)
{
	const struct user *user = &worker->user;
	char path[16], text[TREE_FILE_BYTES + 1];
	struct fs_file *file;
	struct stat st = { 0 };

	snprintf(path, sizeof(path), "dir/%u", worker->number);
	expect(worker, user_lookup(user, path) == -ENOENT);
	expect(worker,
	       !user_open(user, path, O_CREAT | O_EXCL | O_RDWR, &file));
	if (!file)
		return;
	expect(worker, !file_write(file, 0, path));
	expect(worker, !user_stat(user, path, &st));
	expect(worker, st.st_size == (off_t)strlen(path));
	expect(worker, !user_unlink(user, path));
	expect(worker, !file_read(file, text) && !strcmp(text, path));
	expect(worker, !file_close(file));
}

static struct request *start_any(struct worker *worker)
{
	const struct user *user = &worker->user;

	switch (draw(worker, 4)) {
	case 0:
		return start_open(user, worker->shared->inode, NULL, O_RDWR);
	case 1:
		return request_start(request_on_file(worker->shared), fs_fsync);
	case 2:
		return start_getattr(user, worker->shared->inode);
	default:
		return start_on_name(user, "a", fs_lookup_on_server);
	}
}

static void give_up(struct worker *worker)
{
	struct request *request = start_any(worker);
	struct fs_file *file;

	if (draw(worker, 2))
		sched_yield();
	request_abandon(request);
	note(worker, end_open(request, &file));
	if (file)
		fs_file_release(file);
}

static bool visit(struct fs_file *file)
{
	if (!file->inode->opens)
		sim_violation("a file is open, and its inode is not");
	return true;
}

static void visit_files(struct worker *worker)
{
	if (!worker->number)
		fs_files_for_each(worker->user.cache, visit);
}

static void *work(void *context)
{
	static void (*const actions[])(struct worker * worker) = {
		reopen, use_held,	change_name,  change_name, visit_files,
		look,	write_own_byte, use_own_name, give_up,
	};
	struct worker *worker = context;

	for (int i = 0; i < ACTIONS && !worker->failure[0]; i++)
		actions[draw(worker, CAA_ARRAY_SIZE(actions))](worker);
	if (worker->held)
		fs_file_release(worker->held);
	fs_file_release(worker->shared);
	running--;
	return NULL;
}

static void assert_caches_are_true(void)
{
	for (int i = 0; i < NAMES; i++) {
		const struct tree_node node = tree_stat(names[i]);
		struct stat st;

		assert_int_equal(user_stat(&alice, names[i], &st),
				 node.mode ? 0 : -ENOENT);
		if (!node.mode)
			continue;
		assert_int_equal(st.st_ino, node.number + 1);
		assert_int_equal(st.st_size, node.size);
	}
	assert_int_equal(user_list(&alice, "dir"), tree_count("dir", ""));
}

static void run_round(const struct user users[2], unsigned int seed)
{
	struct worker workers[THREADS];
	unsigned int successes = 0;

	for (unsigned int i = 0; i < THREADS; i++)
		workers[i] = (struct worker){
			.number = i,
			.seed = seed * THREADS + i,
			.user = users[i % 2],
			.shared = open_file(&users[i % 2], "shared", O_RDWR),
		};
	server.hold_every = 5;
	running = THREADS;
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_create(&workers[i].thread, NULL, work,
					 &workers[i]));
	while (running)
		if (!sim_server_release(seed++))
			sleep_briefly();
	for (int i = 0; i < THREADS; i++)
		pthread_join(workers[i].thread, NULL);
	server.hold_every = 0;
	AWAIT((sim_server_resume(),
	       !users[0].cache->nr_ops && !users[1].cache->nr_ops));
	for (int i = 0; i < THREADS; i++) {
		assert_string_equal(workers[i].failure, "");
		successes += workers[i].successes;
	}
	assert_int_not_equal(successes, 0);
	assert_int_equal(tree_count("", ".nfs") + tree_count("dir", ".nfs"), 0);
}

static void run_rounds(const struct user users[2])
{
	const char *given = getenv("TEST_SEED");
	unsigned int seed =
		given ? strtoul(given, NULL, 0) : (unsigned)getpid();

	print_message("TEST_SEED=%u\n", seed);
	server.batch = 2;
	tree_make("dir", S_IFDIR | 0777);
	tree_write("shared", "");
	for (unsigned int i = 0; i < ROUNDS; i++) {
		run_round(users, seed * ROUNDS + i);
		if (users[0].cache != users[1].cache)
			pass_seconds(60);
		assert_caches_are_true();
	}
}

TEST(threads_share_one_client)
{
	attach("nconnect=2");
	run_rounds((const struct user[]){ alice, bob });
}

TEST(threads_on_two_clients_share_the_server)
{
	struct user remote;

	attach("nocto");
	remote = attach("");
	run_rounds((const struct user[]){ alice, remote });
}

int run_thread_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(threads_share_one_client),
		CASE(threads_on_two_clients_share_the_server),
	};

	return cmocka_run_group_tests_name("threads", tests, NULL, NULL);
}
