// SPDX-License-Identifier: BSD-3-Clause
/* rdmanfs cat and rdmanfs cp */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/common/units.h"
#include "tools/common/util.h"
#include "tools/rdmanfs/command.h"
#include "tools/rdmanfs/sink.h"

static void show_progress(const struct source *source, const struct sink *sink,
			  uint64_t start_ns)
{
	double done = (double)sink->offset, size = (double)source->info.st_size;
	double seconds = (double)(now_ns() - start_ns + 1) / NS_PER_SEC;

	progress_show(size > 0 ? done / size : -1, "%s  %s/s  %s",
		      format_size(done).text, format_size(done / seconds).text,
		      source->name);
}

static int transfer(struct source *source, struct sink *sink, const char *base)
{
	uint64_t start_ns = now_ns();
	const char *data;
	size_t length;
	/* A source that cannot be read leaves the destination as it was. */
	int status = source_read(source, &data, &length);

	if (status)
		return status;
	status = sink_begin(sink, source, base);
	while (!status && length) {
		status = sink_write(sink, data, length);
		if (sink->is_file)
			show_progress(source, sink, start_ns);
		if (!status)
			status = source_read(source, &data, &length);
	}
	status |= sink_end(sink);
	progress_clear();
	return status;
}

/* The last name of a source's path, with a URL's escapes undone. */
static const char *base_name(const struct source *source)
{
	return basename(source->remote.fs ? source->remote.path : source->name);
}

static int copy_one(const char *name, bool remote, struct sink *sink,
		    struct exports *exports)
{
	struct source source;
	int status = source_open(&source, name, remote, exports);

	if (!status)
		status = transfer(&source, sink, base_name(&source));
	source_close(&source);
	return status;
}

int command_cat(const struct invocation *invocation)
{
	struct exports exports;
	struct sink sink;
	int status = sink_open(&sink, "-", NULL);

	exports_init(&exports, invocation);
	for (int i = 0; i < invocation->nr_operands; i++)
		status = worse(status, copy_one(invocation->operands[i], true,
						&sink, &exports));
	sink_close(&sink);
	return worse(status, exports_close(&exports));
}

static int check_sources(char *const *names, int count, const struct sink *sink)
{
	if (count > 1 && !sink->is_directory)
		return fail_on(sink->name, -ENOTDIR);
	for (int i = 0; i < count; i++) {
		if (!sink->remote.fs && !rdmanfs_target_is_remote(names[i]))
			return fail(EXIT_USAGE,
				    "neither %s nor %s is SERVER:/PATH",
				    names[i], sink->name);
		if (sink->is_directory && !strcmp(names[i], "-"))
			return fail(
				EXIT_USAGE,
				"%s is a directory; name a file for standard input",
				sink->name);
	}
	return 0;
}

int command_cp(const struct invocation *invocation)
{
	char *const *names = invocation->operands;
	int count = invocation->nr_operands - 1;
	struct exports exports;
	struct sink sink;
	int refusal, status = 0;

	exports_init(&exports, invocation);
	refusal = sink_open(&sink, names[count], &exports) ?:
			  check_sources(names, count, &sink);
	for (int i = 0; !refusal && i < count; i++)
		status = worse(status,
			       copy_one(names[i],
					rdmanfs_target_is_remote(names[i]),
					&sink, &exports));
	sink_close(&sink);
	return worse(refusal ?: status, exports_close(&exports));
}
