// SPDX-License-Identifier: BSD-3-Clause
/* rpcbench: goes through each size and depth, on one target or on two. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/common/units.h"
#include "tools/rpcbench/drill/drill.h"
#include "tools/rpcbench/interrupt.h"
#include "tools/rpcbench/output.h"

/* The sides swap places each time, so that neither always follows the other. */
static int take_turns(struct side *sides, struct point point, unsigned int pair)
{
	const struct settings *settings = sides->settings;
	int status = 0;

	for (unsigned int i = 0; i < settings->sides && !status; i++) {
		unsigned int index = (pair + i) % settings->sides;
		char turn[48] = "", label[128];

		if (settings->sides > 1)
			snprintf(turn, sizeof(turn),
				 ", pair %u of %" PRIu64 ", %c", pair + 1,
				 settings->pairs, index ? 'B' : 'A');
		snprintf(label, sizeof(label), "%s, depth %u%s",
			 point.size ? format_size(point.size).text :
				      settings->workload->name,
			 point.depth, turn);
		status = side_sample(&sides[index], point, label);
	}
	return status;
}

static int measure(struct side *sides, struct point point, bool first)
{
	const struct settings *settings = sides->settings;
	struct result result = { settings, sides, point, .first = first };
	double ratios[MAX_PAIRS];
	unsigned int pairs = 0;
	int status = 0;

	for (unsigned int i = 0; i < settings->sides; i++)
		memset(&sides[i].figures, 0, sizeof(sides[i].figures));
	for (unsigned int i = 0; i < settings->sides && !status; i++)
		status = side_warm_up(&sides[i], point);
	for (unsigned int i = 0; i < settings->pairs && !status; i++) {
		status = take_turns(sides, point, i);
		if (!status && sides[1].figures.last_ops_per_sec > 0)
			ratios[pairs++] = sides[0].figures.last_ops_per_sec /
					  sides[1].figures.last_ops_per_sec;
	}
	result.ratio = spread_of(ratios, pairs);

	/* A script should see a failed run; a reader has the message. */
	progress_clear();
	if (settings->json)
		output_json(&result);
	else if (sides[0].figures.tally.latency.count || !status)
		output_table(&result);
	return status;
}

static int sweep(struct side *sides)
{
	const struct sweep *sizes = &sides->settings->sizes;
	const struct sweep *depths = &sides->settings->depths;
	int status = 0;

	for (unsigned int i = 0; i < sizes->count * depths->count && !status;
	     i++) {
		struct point point = {
			.size = sizes->values[i / depths->count],
			.depth = depths->values[i % depths->count],
		};

		status = measure(sides, point, i == 0);
	}
	return status;
}

static int run(const struct settings *settings)
{
	static struct side sides[MAX_SIDES];
	struct crew *crew;
	unsigned int threads = 0;
	int status;

	for (unsigned int i = 0; i < settings->sides; i++)
		threads = MAX(threads,
			      settings_workers(settings, settings->targets[i],
					       settings->depths.largest));
	status = crew_create(threads, &crew);
	if (status)
		return fail(EXIT_FAILURE, "cannot start the threads: %s",
			    strerror(-status));
	interrupt_catch();
	for (unsigned int i = 0; i < settings->sides && !status; i++)
		status = side_open(&sides[i], settings, i, crew);
	for (unsigned int i = 0; i < settings->sides && !status; i++)
		status = side_prepare(&sides[i]);
	if (!status)
		status = sweep(sides);
	for (unsigned int i = 0; i < settings->sides; i++)
		status |= side_close(&sides[i]);
	crew_destroy(crew);
	return status && interrupted() ? fail(status, "interrupted") : status;
}

int main(int argc, char **argv)
{
	struct settings settings;
	int status;

	if (argc > 1 && !strcmp(argv[1], "drill"))
		return drill_main(argc - 1, argv + 1);
	status = settings_parse(&settings, argc, argv);
	if (status == SETTINGS_RUN)
		status = run(&settings);
	settings_release(&settings);
	return finish_output(status);
}
