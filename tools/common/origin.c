// SPDX-License-Identifier: BSD-3-Clause
#include "tools/common/origin.h"

#include <time.h>
#include <unistd.h>

struct origin origin_now(void)
{
	struct origin origin = { .version = PACKAGE_VERSION };
	struct timespec now;
	struct tm utc;

	gethostname(origin.host, sizeof(origin.host));
	clock_gettime(CLOCK_REALTIME, &now);
	strftime(origin.time, sizeof(origin.time), "%FT%TZ",
		 gmtime_r(&now.tv_sec, &utc));
	return origin;
}
