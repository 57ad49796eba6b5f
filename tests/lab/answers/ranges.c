// SPDX-License-Identifier: BSD-3-Clause
/* fallocate(2), SEEK_DATA and SEEK_HOLE, and copy_file_range(2). */
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/lab/answers/answers.h"

static int open_new(const char *name, size_t size)
{
	return MUST(open(put(name, size, 0666), O_RDWR));
}

static void write_at(int fd, off_t offset, size_t length)
{
	MUST(pwrite(fd, fresh_data(length), length, offset));
}

/* Through the mount, and then on the server. */
static void ask_contents(int fd, const char *name)
{
	int direct = MUST(open(on_server(name), O_RDONLY));
	struct stat st;

	MUST(fstat(fd, &st));
	ASK(st.st_size);
	ASK_DATA(pread(fd, buffer, sizeof(buffer), 0));
	MUST(fsync(fd));
	ASK_DATA(pread(direct, buffer, sizeof(buffer), 0));
	MUST(close(direct));
}

static void ask_blocks(int fd)
{
	struct stat st;

	MUST(fstat(fd, &st));
	ASK(st.st_blocks);
}

static void allocation(void)
{
	int fd = open_new("allocated", 10000);
	int reader = MUST(open("allocated", O_RDONLY));

	heading("fallocate");
	ASK(fallocate(fd, 0, 0, 100));
	ask_contents(fd, "allocated");
	write_at(fd, 9000, 3000);
	ASK(fallocate(fd, 0, 11000, 100000));
	ask_contents(fd, "allocated");
	ASK(fallocate(fd, 0, 200 * KIB, 56 * KIB));
	ask_blocks(fd);
	write_at(fd, 0, 30000);
	ASK(fallocate(fd, PUNCH, 100, 20000));
	ask_contents(fd, "allocated");
	ASK(fallocate(fd, PUNCH, 25000, MIB));
	ask_blocks(fd);
	ASK(fallocate(fd, PUNCH, MIB, MIB));
	ask_contents(fd, "allocated");

	heading("modes and ranges that are refused");
	ASK(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, MIB));
	ASK(fallocate(fd, FALLOC_FL_PUNCH_HOLE, 0, 4096));
	ASK(fallocate(fd, FALLOC_FL_ZERO_RANGE, 0, 4096));
	ASK(fallocate(fd, FALLOC_FL_ZERO_RANGE | FALLOC_FL_KEEP_SIZE, 0, 4096));
	ASK(fallocate(fd, FALLOC_FL_COLLAPSE_RANGE, 0, 4096));
	ASK(fallocate(fd, FALLOC_FL_INSERT_RANGE, 0, 4096));
	ASK(fallocate(fd, FALLOC_FL_UNSHARE_RANGE, 0, 4096));
	ASK(fallocate(fd, 0, 0, 0));
	ASK(fallocate(fd, 0, INT64_MAX, 2));
	ASK(fallocate(fd, 0, 0, MIB * MIB));
	ASK(fallocate(reader, 0, 0, 1));
	ask_contents(fd, "allocated");
	heading("none of which switches the others off");
	ASK(fallocate(fd, 0, 0, 300 * KIB));
	ASK(fallocate(fd, PUNCH, 0, 50));
	ask_contents(fd, "allocated");
	heading("posix_fallocate, which writes if it must");
	ASK(posix_fallocate(fd, 0, 400 * KIB));
	ASK(posix_fallocate(fd, 400 * KIB + 5, 50000));
	ask_contents(fd, "allocated");
	MUST(close(reader));
	MUST(close(fd));
}

static void seeking(void)
{
	int fd = open_new("sparse", 0);

	heading("SEEK_DATA and SEEK_HOLE");
	ASK(lseek(fd, 0, SEEK_DATA));
	ASK(lseek(fd, 0, SEEK_HOLE));
	write_at(fd, 64 * KIB, 64 * KIB);
	write_at(fd, MIB, 64 * KIB);
	MUST(ftruncate(fd, 2 * MIB));
	MUST(close(fd));
	fd = MUST(open("sparse", O_RDONLY));
	ASK(lseek(fd, 0, SEEK_HOLE));
	ASK(lseek(fd, 0, SEEK_DATA));
	ASK(lseek(fd, 0, SEEK_CUR));
	ASK(lseek(fd, 70000, SEEK_DATA));
	ASK(lseek(fd, 70000, SEEK_HOLE));
	ASK(lseek(fd, 128 * KIB, SEEK_DATA));
	ASK(lseek(fd, MIB + 64 * KIB, SEEK_DATA));
	ASK(lseek(fd, 2 * MIB - 1, SEEK_HOLE));
	ASK(lseek(fd, 2 * MIB, SEEK_HOLE));
	ASK(lseek(fd, 2 * MIB, SEEK_DATA));
	ASK(lseek(fd, INT64_MAX, SEEK_DATA));
	ASK(lseek(fd, -1, SEEK_DATA));
	ASK(lseek(fd, -1, SEEK_HOLE));
	MUST(close(fd));
}

static void seeking_beside_writes(void)
{
	int fd = MUST(open("sparse", O_RDWR));
	int reader = MUST(open("sparse", O_RDONLY));
	char *map = mmap(NULL, MIB, PROT_WRITE, MAP_SHARED, fd, 0);

	heading("data that the server has not had is no hole");
	MUST(map == MAP_FAILED ? -1 : 0);
	write_at(fd, 256 * KIB, 1);
	ASK(lseek(reader, 256 * KIB, SEEK_DATA));
	map[512 * KIB] = 'x';
	ASK(lseek(reader, 512 * KIB, SEEK_DATA));
	map[768 * KIB] = 'x';
	ASK(lseek(reader, 768 * KIB, SEEK_HOLE) > 768 * KIB);
	write_at(fd, 3 * MIB, 100);
	ASK(lseek(reader, 3 * MIB, SEEK_HOLE));
	heading("but a hole stays one for a writer");
	ASK(lseek(fd, MIB, SEEK_HOLE));
	MUST(munmap(map, MIB));
	MUST(close(reader));
	MUST(close(fd));
}

/* A copy may be short, so this goes on to the end. */
static long copy(int from, off_t in, int to, off_t out, size_t length)
{
	long total = 0, count;

	while ((count = copy_file_range(from, &in, to, &out, length, 0)) > 0) {
		total += count;
		length -= count;
	}
	return count < 0 ? count : total;
}

static void copying(void)
{
	int from = open_new("from", 100000), to = open_new("to", 50000);
	int appender = MUST(open("to", O_WRONLY | O_APPEND));
	int large = open_new("large", 4 * MIB + 5000);

	heading("copy_file_range");
	ask_contents(to, "to");
	write_at(from, 5000, 10000);
	write_at(to, 0, 30000);
	ASK(copy(from, 4096, to, 8192, 16384));
	ask_contents(to, "to");
	ASK(copy(from, 1, to, 49999, 777));
	ASK(copy(from, 90000, to, 200000, MIB));
	ASK(copy(from, 100000, to, 0, 10));
	ASK(copy(from, MIB, to, 0, 10));
	ASK(copy(from, 0, to, 0, 0));
	ask_contents(to, "to");
	heading("a source whose last block is not whole, into the middle");
	ASK(copy(from, 0, to, 0, SSIZE_MAX / 2));
	ask_contents(to, "to");
	heading("within one file");
	ASK(copy(to, 0, to, 4096, 8192));
	ASK(copy(to, 0, to, 8192, 8192));
	ask_contents(to, "to");
	ASK(copy(from, 0, appender, 0, 10));
	ASK(copy(appender, 0, from, 0, 10));
	heading("more than the server copies at once");
	ASK(copy(large, 0, to, 3, 5 * MIB));
	ask_contents(to, "to");
	MUST(close(large));
	MUST(close(appender));
	MUST(close(to));
	MUST(close(from));
}

static void rights(void)
{
	int from = open_new("public", 5000), to;

	heading("a descriptor keeps its rights, and a change ends set-user-ID");
	become(ALICE);
	to = MUST(open("read-only", O_RDWR | O_CREAT, 0444));
	ASK(fallocate(to, 0, 0, 100));
	ASK(copy(from, 0, to, 0, 5000));
	ASK(fallocate(to, PUNCH, 0, 100));
	ask_contents(to, "read-only");
	MUST(fchmod(to, 04755));
	ASK(copy(from, 0, to, 0, 5000));
	MUST(fsync(to));
	ask_mode(on_server("read-only"));
	ask_mode("read-only");
	MUST(close(to));
	become(0);
	MUST(close(from));
}

void ask_about_ranges(void)
{
	allocation();
	seeking();
	seeking_beside_writes();
	copying();
	rights();
}
