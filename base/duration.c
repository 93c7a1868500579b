/* Lengths of time as people write them. */
#include "internal/base/duration.h"

#include <math.h>
#include <string.h>
#include <time.h>

uint64_t lp_time_unit(const char *name)
{
	static const struct {
		const char *name;
		uint64_t nanoseconds;
	} units[] = {
		{ "ns", 1 },  { "us", 1e3 }, { "µs", 1e3 },   { "ms", 1e6 },
		{ "s", 1e9 }, { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 },
	};

	for (size_t i = 0; i < LP_COUNT(units); i++)
		if (strcmp(name, units[i].name) == 0)
			return units[i].nanoseconds;
	return 0;
}

struct lp_error *lp_parse_duration(const char *text, const char *bare_unit, uint64_t *nanoseconds)
{
	char *end;
	double number = strtod(text, &end);
	uint64_t unit = lp_time_unit(!*end && bare_unit ? bare_unit : end);

	if (end == text || !unit || !(number >= 0))
		return lp_error_hint(lp_error_new(LP_USAGE, "'%s' is not a length of time", text),
				     "write a number and one of ns, us, ms, s, m and h, as in 1.5s");
	if (number * (double)unit >= 0x1p62)
		return lp_error_new(LP_USAGE, "%s is longer than a century", text);
	*nanoseconds = llround(number * (double)unit);
	return NULL;
}

void lp_text_wall_clock(struct lp_text *out, uint64_t time, bool to_the_nanosecond)
{
	const uint64_t second = 1000000000;
	char date[32];

	lp_text_bytes(
		out, date,
		strftime(date, sizeof(date), "%F %T", localtime_r(&(time_t){ time / second }, &(struct tm){ 0 })));
	lp_text_printf(out, ".%0*ju", to_the_nanosecond ? 9 : 6,
		       (uintmax_t)(time % second / (to_the_nanosecond ? 1 : 1000)));
}
