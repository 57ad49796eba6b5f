// SPDX-License-Identifier: BSD-3-Clause
/* rpcbench: goes through each point of a sweep, on one target or on two. */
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
static int take_turns(struct side *sides, unsigned int pair)
{
	const struct settings *settings = sides->settings;
	const struct point point = sides->point;
	char threads[32] = "";
	int status = 0;

	if (settings->threads.count > 1)
		snprintf(threads, sizeof(threads), ", threads %u",
			 point.threads);
	for (unsigned int i = 0; i < settings->sides && !status; i++) {
		unsigned int index = (pair + i) % settings->sides;
		char turn[48] = "", label[128];

		if (settings->sides > 1)
			snprintf(turn, sizeof(turn),
				 ", pair %u of %" PRIu64 ", %c", pair + 1,
				 settings->pairs, index ? 'B' : 'A');
		snprintf(label, sizeof(label), "%s, depth %u%s%s",
			 point.size ? format_size(point.size).text :
				      settings->workload->name,
			 point.depth, threads, turn);
		status = side_sample(&sides[index], label);
	}
	return status;
}

static int measure(struct side *sides, unsigned int index, struct plot *plot)
{
	const struct settings *settings = sides->settings;
	const struct point point = settings_point(settings, index);
	struct result result = { settings, sides, point, .first = !index };
	double ratios[MAX_PAIRS];
	unsigned int pairs = 0;
	int status = 0;

	for (unsigned int i = 0; i < settings->sides; i++)
		side_move_to(&sides[i], point);
	for (unsigned int i = 0; i < settings->sides && !status; i++)
		status = side_warm_up(&sides[i]);
	for (unsigned int i = 0; i < settings->pairs && !status; i++) {
		status = take_turns(sides, i);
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
	if (plot && !status)
		plot_add(plot, &result);
	return status;
}

static int sweep(struct side *sides, struct plot *plot)
{
	const struct settings *settings = sides->settings;
	int status = 0;

	for (unsigned int i = 0; i < settings->sides && !status; i++)
		status = side_fill_new_file(&sides[i]);
	for (unsigned int i = 0; i < settings->sides && !status; i++)
		status = side_prepare(&sides[i]);
	for (unsigned int i = 0; i < settings_points(settings) && !status; i++)
		status = measure(sides, i, plot);
	return status;
}

static int run(const struct settings *settings, struct side *sides,
	       struct plot *plot)
{
	struct crew *crew;
	unsigned int threads = 0;
	int status;

	for (unsigned int i = 0; i < settings->sides; i++)
		threads = MAX(threads,
			      settings_workers(settings, settings->targets[i],
					       settings_largest(settings)));
	status = crew_create(threads, &crew);
	if (status)
		return fail(EXIT_FAILURE, "cannot start the threads: %s",
			    strerror(-status));
	interrupt_catch();
	for (unsigned int i = 0; i < settings->sides && !status; i++)
		status = side_open(&sides[i], settings, i, crew);
	if (!status)
		status = sweep(sides, plot);
	for (unsigned int i = 0; i < settings->sides; i++)
		status |= side_close(&sides[i]);
	crew_destroy(crew);
	return status && interrupted() ? fail(status, "interrupted") : status;
}

static int run_and_draw(const struct settings *settings)
{
	static struct side sides[MAX_SIDES];
	struct plot *plot = settings->svg ? plot_create(settings) : NULL;
	int status;

	if (settings->svg && !plot)
		return fail(EXIT_FAILURE, "out of memory");
	status = run(settings, sides, plot);
	if (plot && sides[settings->sides - 1].prepared)
		status |= plot_draw(plot, sides,
				    status ? message_last_failure() : NULL);
	free(plot);
	return status;
}

int main(int argc, char **argv)
{
	struct settings settings;
	int status;

	if (argc > 1 && !strcmp(argv[1], "drill"))
		return drill_main(argc - 1, argv + 1);
	status = settings_parse(&settings, argc, argv);
	if (status == SETTINGS_RUN)
		status = run_and_draw(&settings);
	settings_release(&settings);
	return finish_output(status);
}
