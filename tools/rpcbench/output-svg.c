// SPDX-License-Identifier: BSD-3-Clause
/*
 * A sweep as a picture. The last of size, depth and threads that has several
 * values runs along the plots; each value of the one before it is a line, and
 * each of the one before that has plots of its own: the rate, and the latency.
 */
#include "tools/rpcbench/output.h"

#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/units.h"
#include "tools/rpcbench/svg.h"

enum {
	MARGIN = 32,
	LINE_HEIGHT = 18,
	LEFT = 104,
	PLOT_PITCH = (SVG_WIDTH - MARGIN) / 2,
	PLOT_WIDTH = PLOT_PITCH - LEFT,
	TITLE_HEIGHT = 44,
	PLOT_HEIGHT = 180,
	ROW_HEIGHT = TITLE_HEIGHT + PLOT_HEIGHT + 76,
	KEY_PITCH = 106,
	VALUE_TICKS = 5, /* at most */
	PLACE_LABELS = 6,
};

/* From here on a rate is better told in bytes than in operations. */
#define LARGE_SIZE (64 << 10)

/* In the order of the sweep's loops. */
enum dimension {
	SIZE,
	DEPTH,
	THREADS,
	DIMENSIONS
};
enum quantity {
	OPS,
	BYTES,
	LATENCY,
	QUANTITIES
};

static const struct {
	const char *title;
	const char *suffix;
	struct formatted (*format)(double value);
	uint64_t (*step)(double span, unsigned int ticks);
} quantities[QUANTITIES] = {
	[OPS] = { "operations a second", "", format_count, svg_decimal_step },
	[BYTES] = { "throughput", "/s", format_size, svg_binary_step },
	[LATENCY] = { "latency, 99th percentile", "", format_duration,
		      svg_decimal_step },
};

struct plot {
	const struct settings *settings;
	enum dimension along, across, apart; /* places, lines and rows */
	unsigned int count;
	double values[][MAX_SIDES][QUANTITIES];
};

/* Two plots. There are more rows if the lines outnumber the colours. */
struct row {
	FILE *out;
	const struct plot *plot;
	unsigned int group; /* which of the values that are drawn apart */
	unsigned int first_line;
	unsigned int lines;
};

static const struct sweep *sweep_of(const struct plot *plot,
				    enum dimension dimension)
{
	const struct sweep *const sweeps[] = { &plot->settings->sizes,
					       &plot->settings->depths,
					       &plot->settings->threads };

	return sweeps[dimension];
}

static void put_first(struct plot *plot, enum dimension dimension)
{
	if (plot->along == dimension)
		return;
	if (plot->apart == dimension)
		plot->apart = plot->across;
	plot->across = plot->along;
	plot->along = dimension;
}

struct plot *plot_create(const struct settings *settings)
{
	struct plot *plot =
		calloc(1, sizeof(*plot) + settings_points(settings) *
						  sizeof(plot->values[0]));

	if (!plot)
		return NULL;
	plot->settings = settings;
	plot->along = DEPTH;
	plot->across = THREADS;
	plot->apart = SIZE;
	for (int i = 0; i < DIMENSIONS; i++)
		if (sweep_of(plot, i)->count > 1)
			put_first(plot, i);
	return plot;
}

void plot_add(struct plot *plot, const struct result *result)
{
	for (unsigned int i = 0; i < plot->settings->sides; i++) {
		const struct figures *figures = &result->sides[i].figures;
		const struct histogram *latency = &figures->tally.latency;
		double *values = plot->values[plot->count][i];

		values[OPS] = per_second(figures, latency->count);
		values[BYTES] = values[OPS] * result->point.size;
		values[LATENCY] = (double)histogram_permille(latency, 990);
	}
	plot->count++;
}

/* Returns that point's values for a side, or NULL if it was not reached. */
static const double *values_at(const struct row *row, unsigned int line,
			       unsigned int place, unsigned int side)
{
	const struct plot *plot = row->plot;
	unsigned int at[DIMENSIONS] = { 0 }, index = 0;

	at[plot->along] = place;
	at[plot->across] = row->first_line + line;
	at[plot->apart] = row->group;
	for (int i = 0; i < DIMENSIONS; i++)
		index = index * sweep_of(plot, i)->count + at[i];
	return index < plot->count ? plot->values[index][side] : NULL;
}

static struct formatted value_name(const struct plot *plot,
				   enum dimension dimension, unsigned int index)
{
	unsigned int value = sweep_of(plot, dimension)->values[index];
	struct formatted name = { "no data" };

	if (dimension != SIZE)
		snprintf(name.text, sizeof(name.text), "%u", value);
	else if (value)
		name = format_size(value);
	return name;
}

static const char *dimension_name(enum dimension dimension)
{
	static const char *const names[] = { "size", "depth", "threads" };

	return names[dimension];
}

static void put_setting(const struct row *row, enum dimension dimension,
			unsigned int index)
{
	if (dimension != SIZE)
		fprintf(row->out, "%s ", dimension_name(dimension));
	fputs(value_name(row->plot, dimension, index).text, row->out);
}

static unsigned int places(const struct row *row)
{
	return sweep_of(row->plot, row->plot->along)->count;
}

static double x_of(const struct row *row, unsigned int place)
{
	return (place + 0.5) / places(row) * PLOT_WIDTH;
}

static double y_of(double value, uint64_t top)
{
	return (1 - value / (double)top) * PLOT_HEIGHT;
}

static double peak_of(const struct row *row, enum quantity quantity)
{
	unsigned int sides = row->plot->settings->sides;
	double peak = 1;

	for (unsigned int i = 0; i < row->lines * sides; i++) {
		for (unsigned int place = 0; place < places(row); place++) {
			const double *values =
				values_at(row, i / sides, place, i % sides);

			if (values)
				peak = MAX(peak, values[quantity]);
		}
	}
	return peak;
}

/* Returns the value at the top. */
static uint64_t draw_axes(const struct row *row, enum quantity quantity)
{
	const struct plot *plot = row->plot;
	double peak = peak_of(row, quantity);
	uint64_t step = quantities[quantity].step(peak, VALUE_TICKS);
	uint64_t top = roundup((uint64_t)peak + 1, step);

	for (uint64_t value = 0; value <= top; value += step)
		svg_grid_line(row->out, y_of((double)value, top), PLOT_WIDTH,
			      value ? "#ddd" : "#555",
			      quantities[quantity].format((double)value).text,
			      quantities[quantity].suffix);
	for (unsigned int place = 0; place < places(row);
	     place += howmany(places(row), PLACE_LABELS))
		fprintf(row->out,
			"<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n",
			x_of(row, place), PLOT_HEIGHT + 17,
			value_name(plot, plot->along, place).text);
	fprintf(row->out,
		"<text x='%d' y='%d' text-anchor='middle' fill='#555'>%s</text>\n",
		PLOT_WIDTH / 2, PLOT_HEIGHT + 34, dimension_name(plot->along));
	return top;
}

static const char *dashes(unsigned int side)
{
	return side ? " stroke-dasharray='5 4'" : "";
}

/* Each point shows its value under the pointer. */
static void draw_line(const struct row *row, enum quantity quantity,
		      uint64_t top, unsigned int line, unsigned int side)
{
	const char *colour = svg_colours[line];
	unsigned int reached = 0;

	for (; reached < places(row); reached++) {
		const double *values = values_at(row, line, reached, side);

		if (!values)
			break;
		fprintf(row->out,
			"<circle cx='%.1f' cy='%.1f' r='3' stroke='%s' fill='%s'>"
			"<title>%s%s</title></circle>\n",
			x_of(row, reached), y_of(values[quantity], top), colour,
			side ? "white" : colour,
			quantities[quantity].format(values[quantity]).text,
			quantities[quantity].suffix);
	}
	fprintf(row->out,
		"<polyline fill='none' stroke='%s' stroke-width='1.5' pointer-events='none'%s points='",
		colour, dashes(side));
	for (unsigned int place = 0; place < reached; place++)
		fprintf(row->out, "%.1f,%.1f ", x_of(row, place),
			y_of(values_at(row, line, place, side)[quantity], top));
	fputs("'/>\n", row->out);
}

static void draw_plot(const struct row *row, enum quantity quantity,
		      unsigned int left)
{
	const struct plot *plot = row->plot;
	uint64_t top;

	fprintf(row->out,
		"<g transform='translate(%u %d)'>\n"
		"<text y='-12' font-weight='bold'>%s, ",
		left, TITLE_HEIGHT, quantities[quantity].title);
	put_setting(row, plot->apart, row->group);
	fputs("</text>\n", row->out);
	top = draw_axes(row, quantity);
	for (unsigned int line = 0; line < row->lines; line++)
		for (unsigned int i = 0; i < plot->settings->sides; i++)
			draw_line(row, quantity, top, line, i);
	fputs("</g>\n", row->out);
}

static void draw_key(const struct row *row)
{
	for (unsigned int line = 0; line < row->lines; line++) {
		unsigned int x = LEFT + line * KEY_PITCH, y = ROW_HEIGHT - 18;

		fprintf(row->out,
			"<path d='M%u %uh16' stroke='%s' stroke-width='3'/><text x='%u' y='%u'>",
			x, y - 4, svg_colours[line], x + 22, y);
		put_setting(row, row->plot->across, row->first_line + line);
		fputs("</text>\n", row->out);
	}
}

static enum quantity rate_of(const struct row *row)
{
	const struct sweep *sizes = &row->plot->settings->sizes;
	uint64_t size = row->plot->apart == SIZE ? sizes->values[row->group] :
						   sizes->largest;

	return size >= LARGE_SIZE ? BYTES : OPS;
}

static void draw_row(const struct row *row, unsigned int top)
{
	fprintf(row->out, "<g transform='translate(0 %u)'>\n", top);
	draw_plot(row, rate_of(row), LEFT);
	draw_plot(row, LATENCY, LEFT + PLOT_PITCH);
	draw_key(row);
	fputs("</g>\n", row->out);
}

static void draw_heading(FILE *out, const struct side *sides,
			 const char *failure)
{
	unsigned int y = MARGIN;

	fprintf(out, "<text x='%d' y='%u' font-size='15' font-weight='bold'>",
		MARGIN, y);
	output_describe(out, sides->settings);
	fputs("</text>\n", out);
	for (unsigned int i = 0; i < sides->settings->sides; i++) {
		y += LINE_HEIGHT;
		fprintf(out,
			"<path d='M%d %uh23' stroke='#222' stroke-width='1.5'%s/><text x='%d' y='%u'>",
			MARGIN, y - 4, dashes(i), 2 * MARGIN, y);
		svg_put_text(out, sides[i].config.target);
		fputs(" (", out);
		svg_put_text(out, engine_client_text(&sides[i].info).text);
		fputs(")</text>\n", out);
	}
	if (!failure)
		return;
	fprintf(out,
		"<text x='%d' y='%u' fill='%s' font-weight='bold'>FAILED: ",
		MARGIN, y + LINE_HEIGHT, SVG_FAIL_COLOUR);
	svg_put_text(out, failure);
	fputs("</text>\n", out);
}

int plot_draw(const struct plot *plot, const struct side *sides,
	      const char *failure)
{
	const struct settings *settings = plot->settings;
	unsigned int lines = sweep_of(plot, plot->across)->count;
	unsigned int each = howmany(lines, SVG_COLOURS);
	unsigned int rows = sweep_of(plot, plot->apart)->count * each;
	unsigned int top = MARGIN + (settings->sides + !!failure) * LINE_HEIGHT;
	struct row row = { .plot = plot };

	if (svg_begin(settings->svg, "rpcbench: rate and latency",
		      top + rows * ROW_HEIGHT, &row.out))
		return EXIT_FAILURE;
	draw_heading(row.out, sides, failure);
	for (unsigned int i = 0; i < rows; i++) {
		row.group = i / each;
		row.first_line = i % each * SVG_COLOURS;
		row.lines = MIN(lines - row.first_line, SVG_COLOURS);
		if (values_at(&row, 0, 0, 0))
			draw_row(&row, top + i * ROW_HEIGHT);
	}
	return svg_end(settings->svg, row.out);
}
