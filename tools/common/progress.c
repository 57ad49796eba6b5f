// SPDX-License-Identifier: BSD-3-Clause
#include "tools/common/progress.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/text.h"

#define INTERVAL_NS (100 * NS_PER_MS)
#define BAR "####################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)

#define ERASE_LINE "\r\033[K"
/* A line that wrapped could not be drawn over, so the terminal cuts it. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static _Atomic uint64_t next_draw_ns;
static atomic_bool drawn;

static bool on_terminal(void)
{
	const char *term = getenv("TERM");

	return isatty(STDERR_FILENO) && !(term && !strcmp(term, "dumb"));
}

bool progress_due(void)
{
	if (now_ns() < next_draw_ns)
		return false;
	if (on_terminal())
		return true;
	next_draw_ns = UINT64_MAX;
	return false;
}

void progress_show(double fraction, const char *format, ...)
{
	char bar[BAR_WIDTH + 32] = "", text[256];
	va_list args;

	if (!progress_due())
		return;
	next_draw_ns = now_ns() + INTERVAL_NS;

	if (fraction > 1)
		fraction = 1;
	if (fraction >= 0)
		snprintf(bar, sizeof(bar), "[%-*.*s] %3d%%  ", BAR_WIDTH,
			 (int)(fraction * BAR_WIDTH), BAR,
			 (int)(fraction * 100));
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, ERASE_LINE WRAP_OFF "%s%s" WRAP_ON, bar,
		TEXT_SAFE(text));
	drawn = true;
}

void progress_hasten(void)
{
	next_draw_ns = 0;
}

void progress_clear(void)
{
	if (atomic_exchange(&drawn, false))
		fputs(ERASE_LINE, stderr);
}
