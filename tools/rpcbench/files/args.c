// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/files/args.h"

#include <inttypes.h>

#include "tools/common/message.h"
#include "tools/common/util.h"

#define MAX_LOCAL_THREADS 1024

const char files_usage[] =
	"Usage: rpcbench files read|create|stat [FLAGS] TARGET\n"
	"\n"
	"TARGET is a folder: SERVER:/EXPORT/DIR, nfs://SERVER[:PORT]/EXPORT/DIR or a\n"
	"local one. The files go in a new folder inside it, which is removed again.\n"
	"\n"
	"  -o OPTIONS           as in nfs(5); proto=rdma,port=20049,hard by default\n"
	"  --files N            how many files there are (1000)\n"
	"  --size LIST          bytes in a file, such as 3k,64k (3k)\n"
	"  --depth LIST         files in flight on each thread (1)\n"
	"  --uncached           empty the client's caches before each pass\n"
	"  --drop-command TEXT  the shell command that does so for a local folder, $1\n"
	"  --absent PERCENT     stat: this share of the names does not exist\n"
	"  --list               stat: list the folder, and stat every entry\n"
	"  --piece SIZE         local folder: bytes in each read or write (all)\n"
	"  --append             local folder: create with O_APPEND\n"
	"  --fsync              local folder: fsync each new file\n"
	"  --keep               leave the files; later runs read and stat those\n";

static bool has_local_target(const struct settings *settings)
{
	for (unsigned int i = 0; i < settings->sides; i++)
		if (!engine_is_remote(settings->targets[i]))
			return true;
	return false;
}

static int check_needs(const struct settings *settings)
{
	const struct file_set *set = &settings->files;
	enum engine_op_kind kind = settings->workload->kind;
	bool local = has_local_target(settings);
	const struct {
		bool given;
		const char *flag;
		bool met;
		const char *need;
	} rules[] = {
		{ set->list, "list", kind == ENGINE_GETATTR, "files stat" },
		{ set->absent_percent, "absent",
		  kind == ENGINE_GETATTR && !set->list,
		  "files stat, without --list" },
		{ set->piece, "piece", kind != ENGINE_GETATTR && local,
		  "files read or create, and a local folder" },
		{ set->append, "append", kind == ENGINE_WRITE && local,
		  "files create, and a local folder" },
		{ set->fsync, "fsync", kind == ENGINE_WRITE, "files create" },
		{ settings->uncached, "uncached", kind != ENGINE_WRITE,
		  "files read or stat" },
		{ settings->uncached && local, "uncached",
		  settings->drop_command,
		  "--drop-command for a local folder, such as one that mounts "
		  "it again" },
		{ settings->uncached && set->list, "uncached",
		  settings->threads.largest * settings->depths.largest == 1,
		  "one listing at a time" },
		{ settings->drop_command, "drop-command",
		  settings->uncached && local,
		  "--uncached, and a local folder" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].given && !rules[i].met)
			return fail(EXIT_USAGE, "--%s needs %s", rules[i].flag,
				    rules[i].need);
	return 0;
}

int files_check_settings(const struct settings *settings)
{
	uint64_t in_flight =
		settings->threads.largest * settings->depths.largest;

	if (settings->file_size || settings->overwrite ||
	    settings->kind_given || settings->buffered_given)
		return fail(EXIT_USAGE,
			    "--file-size, --overwrite, --write-kind and "
			    "--buffered do not apply to files");
	if (settings->files.count < in_flight)
		return fail(
			EXIT_USAGE,
			"--files must be at least depth x threads, %" PRIu64,
			in_flight);
	if (in_flight > MAX_LOCAL_THREADS && has_local_target(settings))
		return fail(EXIT_USAGE,
			    "depth x threads is at most %d for a local folder",
			    MAX_LOCAL_THREADS);
	return check_needs(settings);
}
