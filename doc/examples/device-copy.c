// SPDX-License-Identifier: BSD-3-Clause
/*
 * Copies a file on a server through memory that the CPU never touches, as a
 * program would load into a GPU and save from it.
 *
 *   cc device-copy.c -o device-copy $(pkg-config --cflags --libs librdmanfs)
 *   ./device-copy SERVER:/EXPORT OPTIONS FROM TO [DMA-BUF-DESCRIPTOR]
 *
 * Give a dma-buf of at least 4 MiB with memreg=pool, or it is registered again
 * for each call.
 */
#include <err.h>
#include <fcntl.h>
#include <rdmanfs_fs.h>
#include <stdlib.h>

#define SIZE ((size_t)4 << 20)

static int check(int rc)
{
	if (rc < 0)
		errx(1, "%s", rdmanfs_last_error());
	return rc;
}

static void *register_memory(struct rdmanfs_fs *fs, const char *dmabuf)
{
	/* In place of what a GPU's allocator returns. */
	static char stand_in[SIZE];
	void *address = NULL;

	if (!dmabuf) {
		check(rdmanfs_fs_device_buffer_register(fs, stand_in, SIZE));
		return stand_in;
	}
	/* The address that it sets is only a name for the bytes. */
	check(rdmanfs_fs_dmabuf_register(fs, (int)strtol(dmabuf, NULL, 10), 0,
					 SIZE, &address));
	return address;
}

int main(int argc, char **argv)
{
	struct rdmanfs_fs_file *from, *to;
	struct rdmanfs_fs *fs;
	uint64_t offset = 0;
	void *memory;
	int count;

	if (argc < 5)
		errx(2,
		     "usage: device-copy SERVER:/EXPORT OPTIONS FROM TO [DMA-BUF-DESCRIPTOR]");
	check(rdmanfs_fs_connect(argv[1], argv[2], 0, &fs));
	memory = register_memory(fs, argv[5]);
	check(rdmanfs_fs_open(fs, argv[3], O_RDONLY, 0, &from, NULL));
	check(rdmanfs_fs_open(fs, argv[4], O_WRONLY | O_CREAT | O_TRUNC, 0644,
			      &to, NULL));

	while ((count = check(
			rdmanfs_fs_pread(from, memory, SIZE, offset, NULL)))) {
		/* The device could work on the bytes here. */
		check(rdmanfs_fs_pwrite(to, memory, (size_t)count, offset,
					NULL));
		offset += (uint64_t)count;
	}
	check(rdmanfs_fs_close(to, NULL));
	check(rdmanfs_fs_close(from, NULL));
	check(rdmanfs_fs_buffer_release(fs, memory));
	return check(rdmanfs_fs_disconnect(fs));
}
