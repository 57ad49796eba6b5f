// SPDX-License-Identifier: BSD-3-Clause
/* In a child: every function that takes a handle, on its parent's. */
#include "tests/data/fork/family.h"

#define refused(call) assert_int_equal(call, -ECHILD)

static void never_done(void *context, int status)
{
	(void)context;
	fail_msg("a callback ran, with status %d", status);
}

static void never_run(struct rpcrdma_task *task)
{
	never_done(task, 0);
}

static void use_context(struct rpcrdma_context *context)
{
	struct rpcrdma_config config = { .size = sizeof(config),
					 .server = getenv("TEST_SERVER"),
					 .context = context };
	static struct rpcrdma_task task = { .run = never_run };
	struct rpcrdma_client *client;
	void *buffer;
	int flag = 0;

	refused(rpcrdma_open(&config, &client));
	assert_non_null(strstr(rpcrdma_last_error(), "fork"));
	refused(rpcrdma_context_buffer_alloc(context, 1, &buffer));
	refused(rpcrdma_context_buffer_register(context, &flag, sizeof(flag)));
	refused(rpcrdma_context_buffer_release(context, parents.buffer));
	rpcrdma_context_defer(context, &task, 0);
	refused(rpcrdma_context_progress(context, -1));
	refused(rpcrdma_context_fd(context));
	refused(rpcrdma_context_wait(context, &flag, -1));
	rpcrdma_context_wake(context, &flag);
}

static void use_connections(struct rpcrdma_client *client)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	struct rpcrdma_op_stats stats = { .size = sizeof(stats) };

	refused(rpcrdma_connection_progress(client, 0));
	refused(rpcrdma_connection_poll(client, 0));
	refused(rpcrdma_connection_fd(client, 0));
	refused(rpcrdma_connection_info(client, 0, &info));
	refused(rpcrdma_connection_admit(client, 0, 0));
	refused(rpcrdma_connection_drop(client, 0));
	refused(rpcrdma_op_stats(client, 0, &stats));
}

static void use_client(struct rpcrdma_client *client)
{
	struct rpcrdma_request request = { .size = sizeof(request),
					   .done = never_done };
	static struct rpcrdma_task task = { .run = never_run };
	struct rpcrdma_listener listener = { 0 };
	void *buffer;
	CLIENT *clnt;
	int flag = 0;

	rpcrdma_batch_begin(client);
	refused(rpcrdma_submit(client, &request));
	rpcrdma_batch_end(client);
	refused(rpcrdma_call(client, &request));
	request.flags = RPCRDMA_CALL_BACKGROUND;
	refused(rpcrdma_call(client, &request));
	refused(rpcrdma_cancel(client, NULL));
	rpcrdma_defer(client, &task, 0);
	rpcrdma_defer_internal(client, &task, 1);
	refused(rpcrdma_progress(client, 0));
	refused(rpcrdma_progress(client, -1));
	refused(rpcrdma_fd(client));
	refused(rpcrdma_wait(client, &flag, -1));
	rpcrdma_wake(client, &flag);
	refused(rpcrdma_buffer_alloc(client, 1, &buffer));
	refused(rpcrdma_buffer_register(client, &flag, sizeof(flag)));
	refused(rpcrdma_device_buffer_register(client, &flag, sizeof(flag)));
	refused(rpcrdma_dmabuf_register(client, -1, 0, 1, &buffer));
	refused(rpcrdma_buffer_release(client, parents.buffer));
	assert_int_equal(rpcrdma_memlock_reserve(client, 1, 1), 0);
	rpcrdma_set_event_callback(client, NULL, NULL);
	rpcrdma_listener_add(client, &listener);
	rpcrdma_listener_remove(client, &listener);
	refused(rpcrdma_serve(client, NULL));
	refused(rpcrdma_clnt_create(client, &clnt));
}

static void use_clnt(CLIENT *clnt)
{
	struct rpc_err error;

	assert_int_equal(call_null(clnt), RPC_CANTSEND);
	clnt_geterr(clnt, &error);
	assert_int_equal(error.re_errno, ECHILD);
}

static void use_attachment(const struct rdmanfs_call *call)
{
	struct rdmanfs_statfs statfs = { .size = sizeof(statfs) };
	struct rdmanfs_cursor cursor = { 0 };
	struct rdmanfs_attr attr = { 0 };
	struct rdmanfs_listing *listing;
	struct rdmanfs_file *file;
	char text[8];

	refused(rdmanfs_getattr(fs, root, NULL, call));
	assert_non_null(strstr(rdmanfs_last_error(), "fork"));
	refused(rdmanfs_setattr(fs, root, &attr, RDMANFS_SET_MODE, NULL, call));
	refused(rdmanfs_access(fs, root, RDMANFS_ACCESS_ALL, NULL, call));
	refused(rdmanfs_has_acl(fs, root, call));
	refused(rdmanfs_lookup(fs, root, "a", NULL, call));
	refused(rdmanfs_readlink(fs, root, text, sizeof(text), call));
	refused(rdmanfs_mkdir(fs, root, "a", 0755, NULL, call));
	refused(rdmanfs_symlink(fs, root, "a", "b", NULL, call));
	refused(rdmanfs_mknod(fs, root, "a", S_IFIFO, 0, 0, NULL, call));
	refused(rdmanfs_link(fs, root, root, "a", NULL, call));
	refused(rdmanfs_remove(fs, root, "a", NULL, call));
	refused(rdmanfs_rmdir(fs, root, "a", NULL, call));
	refused(rdmanfs_rename(fs, root, "a", root, "b", NULL, call));
	refused(rdmanfs_statfs(fs, root, &statfs, call));
	refused(rdmanfs_readdir(fs, root, &cursor, 0, &listing, NULL, call));
	refused(rdmanfs_open(fs, root, O_RDONLY, &file, NULL, call));
	refused(rdmanfs_create(fs, root, "a", O_RDWR, 0644, &file, NULL, call));
}

static void use_file(struct rdmanfs_file *file, const struct rdmanfs_call *call)
{
	struct rdmanfs_lock lock = { .type = F_WRLCK };
	char byte = 0;

	refused(rdmanfs_read(file, &byte, 1, 0, NULL, call));
	refused(rdmanfs_write(file, &byte, 1, 0, RDMANFS_WRITE_STABLE, NULL,
			      call));
	refused(rdmanfs_write(file, &byte, 1, 0, RDMANFS_WRITE_BUFFERED, NULL,
			      call));
	refused(rdmanfs_sync(file, NULL, call));
	refused(rdmanfs_truncate(file, 0, NULL, call));
	if (strcmp(rdmanfs_options_text(rdmanfs_options_of(fs), "vers"), "3") ==
	    0)
		return;
	refused(rdmanfs_lock(file, &lock, RDMANFS_LOCK_WAIT, call));
	refused(rdmanfs_test_lock(file, &lock, call));
}

static void use_paths(struct rdmanfs_fs *nfs,
		      const struct rdmanfs_fs_call *call)
{
	struct rdmanfs_fs_listing *listing;
	struct rdmanfs_fs_file *file;
	char text[8] = "";
	struct stat st;

	/* The caches could answer this one. */
	refused(rdmanfs_fs_stat(nfs, "/", &st, call));
	assert_non_null(strstr(rdmanfs_last_error(), "fork"));
	refused(rdmanfs_fs_lstat(nfs, "a", &st, call));
	refused(rdmanfs_fs_read_file(nfs, "a", text, 1, NULL, call));
	refused(rdmanfs_fs_write_file(nfs, "a", text, 1, 0, 0644, call));
	refused(rdmanfs_fs_open(nfs, "a", O_RDONLY, 0, &file, call));
	refused(rdmanfs_fs_truncate(nfs, "a", 0, call));
	refused(rdmanfs_fs_chmod(nfs, "a", 0, call));
	refused(rdmanfs_fs_chown(nfs, "a", 0, 0, call));
	refused(rdmanfs_fs_utimens(nfs, "a", NULL, call));
	refused(rdmanfs_fs_mkdir(nfs, "a", 0755, call));
	refused(rdmanfs_fs_rmdir(nfs, "a", call));
	refused(rdmanfs_fs_unlink(nfs, "a", call));
	refused(rdmanfs_fs_rename(nfs, "a", "b", call));
	refused(rdmanfs_fs_link(nfs, "a", "b", call));
	refused(rdmanfs_fs_symlink(nfs, "a", "b", call));
	refused(rdmanfs_fs_readlink(nfs, "a", text, sizeof(text), call));
	refused(rdmanfs_fs_list(nfs, "/", 0, &listing, call));
}

static void use_path_file(struct rdmanfs_fs_file *file,
			  const struct rdmanfs_fs_call *call)
{
	char byte = 0;
	const struct iovec iov = { &byte, 1 };
	struct stat st;

	refused(rdmanfs_fs_pread(file, &byte, 1, 0, call));
	refused(rdmanfs_fs_preadv(file, &iov, 1, 0, call));
	refused(rdmanfs_fs_pwrite(file, &byte, 1, 0, call));
	refused(rdmanfs_fs_pwritev(file, &iov, 1, 0, call));
	refused(rdmanfs_fs_fsync(file, call));
	refused(rdmanfs_fs_fstat(file, &st, call));
	refused(rdmanfs_fs_ftruncate(file, 0, call));
}

static void use_progress(struct rdmanfs_fs *nfs)
{
	void *buffer;

	rdmanfs_fs_cancel(nfs, nfs);
	refused(rdmanfs_fs_progress(nfs, -1));
	refused(rdmanfs_fs_fd(nfs));
	refused(rdmanfs_fs_wait(nfs));
	refused(rdmanfs_fs_buffer_alloc(nfs, 1, &buffer));
}

void use_inherited_handles(void)
{
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .done = never_done };
	const struct rdmanfs_fs_call path_call = { .size = sizeof(path_call),
						   .done = never_done };
	struct rdmanfs_info info = { .size = sizeof(info) };

	use_context(rpcrdma_context_of(rdmanfs_client(fs)));
	use_client(rdmanfs_client(fs));
	use_connections(rdmanfs_client(fs));
	use_clnt(parents.clnt);
	for (int blocks = 0; blocks < 2; blocks++) {
		use_attachment(blocks ? NULL : &call);
		use_file(parents.file, blocks ? NULL : &call);
		use_paths(parents.by_path, blocks ? NULL : &path_call);
		use_path_file(parents.path_file, blocks ? NULL : &path_call);
	}
	rdmanfs_cancel(fs, fs);
	refused(rdmanfs_resolve(fs, "/", NULL));
	refused(rdmanfs_info(fs, &info));
	use_progress(parents.by_path);
	/* What the parent had in a buffer is still there. */
	assert_string_equal(parents.buffer, "kept");
}

void close_inherited_handles(void)
{
	struct rpcrdma_client *client = rdmanfs_client(fs);

	clnt_destroy(parents.clnt);
	refused(rdmanfs_fs_close(parents.path_file, NULL));
	refused(rdmanfs_fs_disconnect(parents.by_path));
	refused(rdmanfs_close(parents.file, NULL));
	refused(rdmanfs_detach(fs));
	rpcrdma_shutdown(client);
	rpcrdma_context_close(rpcrdma_context_of(client));
	rpcrdma_close(client);
}
