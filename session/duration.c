/* Lengths of time as people write them. */
#include "internal/session/session.h"

#include <ctype.h>
#include <math.h>

static const struct {
	const char *name;
	double nanoseconds;
} units[] = {
	{ "ns", 1 },  { "us", 1e3 }, { "µs", 1e3 },   { "ms", 1e6 },
	{ "s", 1e9 }, { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 },
};

struct lp_error *lp_parse_duration(const char *text, uint64_t *nanoseconds)
{
	const char *unit = text;
	double number = 0, scale = 1;

	for (; isdigit((unsigned char)*unit); unit++)
		number = number * 10 + (*unit - '0');
	if (*unit == '.' && isdigit((unsigned char)unit[1]))
		for (unit++; isdigit((unsigned char)*unit); unit++)
			number += (*unit - '0') * (scale /= 10);
	for (size_t i = 0; unit > text && i < LP_COUNT(units); i++) {
		if (strcmp(unit, units[i].name) != 0)
			continue;
		if (number * units[i].nanoseconds >= 0x1p62)
			return lp_error_new(LP_USAGE, "%s is longer than a century", text);
		*nanoseconds = llround(number * units[i].nanoseconds);
		return NULL;
	}
	return lp_error_hint(lp_error_new(LP_USAGE, "'%s' is not a length of time", text),
			     "write a number and one of ns, us, ms, s, m and h, as in 1.5s");
}
