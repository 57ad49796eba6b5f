// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/svg.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/origin.h"
#include "tools/common/text.h"
#include "tools/common/util.h"

#define LINE_BYTES 120
#define FOOTER_HEIGHT 24

/* Okabe and Ito's colours, which the colour-blind can tell apart. */
const char *const svg_colours[SVG_COLOURS] = {
	"#0072b2", "#d55e00", "#009e73", "#cc79a7",
	"#e69f00", "#56b4e9", "#000000", "#999999",
};

static int cannot_write(int status, const char *path, int error)
{
	return fail(status, "--svg %s: %s", path, strerror(error));
}

int svg_check_writable(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd >= 0)
		unlink(path);
	else if (errno == EEXIST)
		fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return cannot_write(EXIT_USAGE, path, errno);
	close(fd);
	return 0;
}

static void draw_origin(FILE *out, unsigned int y)
{
	const struct origin origin = origin_now();

	fprintf(out,
		"<text x='%d' y='%u' text-anchor='end' fill='#777'>rpcbench %s on ",
		SVG_WIDTH - 32, y, origin.version);
	svg_put_text(out, origin.host);
	fprintf(out, ", %s</text>\n", origin.time);
}

int svg_begin(const char *path, const char *title, unsigned int height,
	      FILE **out)
{
	*out = fopen(path, "we");
	if (!*out)
		return cannot_write(EXIT_FAILURE, path, errno);
	height += FOOTER_HEIGHT;
	fprintf(*out,
		"<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%u' viewBox='0 0 %d %u'"
		" font-family='sans-serif' font-size='12' fill='#222'>\n"
		"<title>%s</title>\n"
		"<rect width='100%%' height='100%%' fill='white'/>\n",
		SVG_WIDTH, height, SVG_WIDTH, height, title);
	draw_origin(*out, height - 10);
	return 0;
}

int svg_end(const char *path, FILE *out)
{
	bool incomplete;

	fputs("</svg>\n", out);
	incomplete = ferror(out);
	if (fclose(out))
		return cannot_write(EXIT_FAILURE, path, errno);
	return incomplete ? cannot_write(EXIT_FAILURE, path, EIO) : 0;
}

void svg_put_text(FILE *out, const char *raw)
{
	char safe[LINE_BYTES];

	for (const char *c = text_safe(raw, safe, sizeof(safe)); *c; c++) {
		if (*c == '<' || *c == '>' || *c == '&')
			fprintf(out, "&#%d;", *c);
		else
			fputc(*c, out);
	}
}

void svg_grid_line(FILE *out, double y, unsigned int width, const char *colour,
		   const char *value, const char *suffix)
{
	fprintf(out,
		"<path d='M0 %.1fh%u' stroke='%s'/>"
		"<text x='-8' y='%.1f' text-anchor='end'>%s%s</text>\n",
		y, width, colour, y + 4, value, suffix);
}

uint64_t svg_binary_step(double span, unsigned int ticks)
{
	uint64_t step = 1;

	while ((double)step * ticks < span)
		step *= 2;
	return step;
}

uint64_t svg_decimal_step(double span, unsigned int ticks)
{
	static const unsigned int multiples[] = { 1, 2, 5 };

	for (uint64_t decade = 1;; decade *= 10)
		for (size_t i = 0; i < ARRAY_SIZE(multiples); i++)
			if ((double)(decade * multiples[i]) * ticks >= span)
				return decade * multiples[i];
}
