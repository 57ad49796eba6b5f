// SPDX-License-Identifier: BSD-3-Clause
#include <err.h>
#include <rdmanfs_fs.h>
#include <stdio.h>
static struct rdmanfs_fs *fs;
static char **path, buffers[16][1 << 20];

static void next(void *data, int size) /* uses a file, and asks for another */
{
	struct rdmanfs_fs_call c = { sizeof(c), .done = next, .context = data };
	if (size < 0)
		errx(1, "%s", rdmanfs_last_error());
	fwrite(data, 1, (size_t)size, stdout);
	if (*path && rdmanfs_fs_read_file(fs, *path++, data, 1 << 20, NULL, &c))
		errx(1, "%s", rdmanfs_last_error());
}
int main(int argc, char **argv) /* SERVER:/EXPORT OPTIONS PATH... */
{
	if (argc < 3 || rdmanfs_fs_connect(argv[1], argv[2], 0, &fs))
		errx(1, "cannot connect: %s", rdmanfs_last_error());
	path = argv + 3;
	for (int i = 0; i < 16; i++)
		next(buffers[i], 0);
	return rdmanfs_fs_wait(fs) || rdmanfs_fs_disconnect(fs);
}
