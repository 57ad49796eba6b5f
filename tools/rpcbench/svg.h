/* SPDX-License-Identifier: BSD-3-Clause */
/* What the pictures of a sweep and of a drill share. */
#ifndef RPCBENCH_SVG_H
#define RPCBENCH_SVG_H

#include <stdint.h>
#include <stdio.h>

#define SVG_WIDTH 960
#define SVG_COLOURS 8
#define SVG_PASS_COLOUR "#00703c"
#define SVG_FAIL_COLOUR "#b00000"

extern const char *const svg_colours[SVG_COLOURS];

/* These three say what is wrong, and return 0 or an exit status. */

/* Finds out before a long run, and leaves an earlier picture as it is. */
int svg_check_writable(const char *path);
/* The picture gets a footer with its origin, below that height. */
int svg_begin(const char *path, const char *title, unsigned int height,
	      FILE **out);
int svg_end(const char *path, FILE *out);

/* Anyone's text, as an element's content, cut to what fits on a line. */
void svg_put_text(FILE *out, const char *raw);

/* A line across a plot, with its value to the left of it. */
void svg_grid_line(FILE *out, double y, unsigned int width, const char *colour,
		   const char *value, const char *suffix);

/* The least step of its kind that covers the span in so many ticks. */
uint64_t svg_binary_step(double span, unsigned int ticks);
/* 1, 2 or 5 times a power of ten. */
uint64_t svg_decimal_step(double span, unsigned int ticks);

#endif
