// SPDX-License-Identifier: BSD-3-Clause
/* The timelines as a picture: a chart for each fault, a line for a target. */
#include "tools/rpcbench/drill/report.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/common/units.h"
#include "tools/rpcbench/drill/verdict.h"
#include "tools/rpcbench/svg.h"

enum {
	LEFT = 96,
	PLOT_WIDTH = SVG_WIDTH - LEFT - 32,
	TITLE_HEIGHT = 56,
	PLOT_HEIGHT = 180,
	AXIS_HEIGHT = 32,
	LEGEND_HEIGHT = 54, /* for each target */
	RATE_TICKS = 5, /* at most */
	TIME_TICKS = 12,
};

static_assert(DRILL_MAX_TARGETS <= SVG_COLOURS, "each target has a colour");

/* The origin is the plot's top left corner. */
struct chart {
	FILE *out;
	const struct trial *trial;
	uint64_t start_ns;
	double span_ns;
	double top_rate;
};

static double x_of(const struct chart *chart, uint64_t age_ns)
{
	return MIN((double)age_ns / chart->span_ns, 1) * PLOT_WIDTH;
}

static double y_of(const struct chart *chart, double rate)
{
	return (1 - rate / chart->top_rate) * PLOT_HEIGHT;
}

static void draw_axes(const struct chart *chart, uint64_t step)
{
	FILE *out = chart->out;

	for (uint64_t rate = 0; (double)rate <= chart->top_rate; rate += step)
		svg_grid_line(out, y_of(chart, (double)rate), PLOT_WIDTH,
			      rate ? "#ddd" : "#555",
			      format_size((double)rate).text, "/s");
	step = MAX(svg_decimal_step(chart->span_ns, TIME_TICKS),
		   10 * NS_PER_MS);
	for (uint64_t age = 0; (double)age <= chart->span_ns; age += step) {
		double x = x_of(chart, age);

		fprintf(out,
			"<path d='M%.1f %dv5' stroke='#555'/>"
			"<text x='%.1f' y='%d' text-anchor='middle'>%g s</text>\n",
			x, PLOT_HEIGHT, x, PLOT_HEIGHT + 19,
			(double)age / NS_PER_SEC);
	}
}

static void draw_faults(const struct chart *chart)
{
	for (unsigned int i = 0; i < chart->trial->round_count; i++) {
		const struct round_times *times =
			&chart->trial->rounds[i].times;
		double from = x_of(chart, times->begin_ns - chart->start_ns);
		double to = x_of(chart, times->restored_ns - chart->start_ns);

		fprintf(chart->out,
			"<rect x='%.1f' width='%.1f' height='%d' fill='#f7e0dc'/>\n",
			from, MAX(to - from, 2), PLOT_HEIGHT);
	}
}

static void draw_line(const struct chart *chart, unsigned int target)
{
	const struct timeline *timeline =
		&chart->trial->outcomes[target].timeline;

	fprintf(chart->out,
		"<polyline fill='none' stroke='%s' stroke-width='1.3' stroke-linejoin='round' points='",
		svg_colours[target]);
	for (unsigned int at = 0; at < timeline->used; at++)
		fprintf(chart->out, "%.1f,%.1f ",
			x_of(chart,
			     at * timeline->slot_ns + timeline->slot_ns / 2),
			y_of(chart, timeline_rate(timeline, at, 1)));
	fputs("'/>\n", chart->out);
}

/* Marks each round whose stall was over the limit. */
static void draw_excesses(const struct chart *chart)
{
	const struct trial *trial = chart->trial;
	uint64_t limit = trial->outcomes[0].max_stall_ns;

	for (unsigned int i = 0; limit && i < trial->round_count; i++) {
		const struct round *round = &trial->rounds[i];

		if (round->ns[0][MEASURE_STALL] > limit)
			fprintf(chart->out,
				"<path d='M%.1f -2l-5 -8h10z' fill='%s'/>\n",
				x_of(chart,
				     round->times.begin_ns - chart->start_ns),
				SVG_FAIL_COLOUR);
	}
}

static void draw_legend(const struct chart *chart, unsigned int target)
{
	const struct outcome *outcome = &chart->trial->outcomes[target];
	struct spread stall = trial_spread(chart->trial, target, MEASURE_STALL);
	const struct verdict verdict = verdict_on(chart->trial, target);
	unsigned int y =
		PLOT_HEIGHT + AXIS_HEIGHT + 12 + target * LEGEND_HEIGHT;
	FILE *out = chart->out;

	fprintf(out,
		"<path d='M0 %uh20' stroke='%s' stroke-width='3'/><text x='28' y='%u'>",
		y - 4, svg_colours[target], y);
	svg_put_text(out, outcome->config->engine.target);
	fprintf(out, "</text>\n<text x='28' y='%u' fill='#555'>", y + 16);
	if (stall.count)
		fprintf(out, "stall: median %s, max %s; ",
			format_duration(stall.median).text,
			format_duration(stall.max).text);
	fprintf(out, "%" PRIu64 " errors, %" PRIu64 " bad bytes%s; ",
		outcome->counters.errors, outcome->counters.bad_bytes,
		outcome->read_back ? "" : ", not read back");
	svg_put_text(out, engine_client_text(&outcome->info).text);
	fprintf(out, "</text>\n<text x='28' y='%u' fill='%s'>", y + 32,
		verdict.passed ? SVG_PASS_COLOUR : SVG_FAIL_COLOUR);
	svg_put_text(out, verdict.summary);
	fputs("</text>\n", out);
}

static void draw_title(FILE *out, const struct trial *trial)
{
	uint64_t limit = trial->outcomes[0].max_stall_ns;
	bool passed = true;

	for (unsigned int i = 0; i < trial->target_count; i++)
		passed &= verdict_on(trial, i).passed;
	fprintf(out,
		"<text y='-32' font-size='15' font-weight='bold'>"
		"<tspan fill='%s'>%s</tspan>: %s, %u round%s (shaded)",
		passed ? SVG_PASS_COLOUR : SVG_FAIL_COLOUR,
		passed ? "PASS" : "FAIL", trial->fault->name,
		trial->round_count, trial->round_count == 1 ? "" : "s");
	if (limit)
		fprintf(out, ", --max-stall %s",
			format_duration((double)limit).text);
	fputs("</text>\n<text y='-14' fill='#555'>", out);
	svg_put_text(out, trial->plan);
	fputs("</text>\n", out);
}

static void draw_chart(FILE *out, const struct trial *trial, unsigned int top)
{
	const struct timeline *timeline = &trial->outcomes[0].timeline;
	double peak = trial_peak_rate(trial, 1);
	uint64_t step = svg_binary_step(peak, RATE_TICKS);
	uint64_t top_rate = roundup(MAX((uint64_t)peak, 1), step);
	const struct chart chart = {
		.out = out,
		.trial = trial,
		.start_ns = timeline->start_ns,
		.span_ns = (double)(timeline->used * timeline->slot_ns),
		.top_rate = (double)top_rate,
	};

	fprintf(out, "<g transform='translate(%d %u)'>\n", LEFT,
		top + TITLE_HEIGHT);
	draw_title(out, trial);
	draw_faults(&chart);
	draw_excesses(&chart);
	draw_axes(&chart, step);
	for (unsigned int i = 0; i < trial->target_count; i++) {
		/* The first target goes on top. */
		draw_line(&chart, trial->target_count - 1 - i);
		draw_legend(&chart, i);
	}
	fputs("</g>\n", out);
}

static unsigned int chart_height(const struct trial *trial)
{
	if (!trial->target_count)
		return 0;
	return TITLE_HEIGHT + PLOT_HEIGHT + AXIS_HEIGHT + 8 +
	       trial->target_count * LEGEND_HEIGHT;
}

int report_svg(const char *path, const struct trial *trials, unsigned int count)
{
	unsigned int height = 0, top = 0;
	FILE *out;

	for (unsigned int i = 0; i < count; i++)
		height += chart_height(&trials[i]);
	if (svg_begin(path, "rpcbench drill: throughput over time", height,
		      &out))
		return EXIT_FAILURE;
	for (unsigned int i = 0; i < count && trials[i].target_count; i++) {
		draw_chart(out, &trials[i], top);
		top += chart_height(&trials[i]);
	}
	return svg_end(path, out);
}
