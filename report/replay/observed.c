/* How much of its time a session observed. */
#include "internal/report/analysis.h"

#include "core.h"

double lp_analysis_observed(const struct lp_analysis *analysis)
{
	double least = 1;

	LP_EACH(input, &analysis->inputs)
		if ((*input)->observed)
			least = LP_MIN(least, (*input)->observed);
	return least;
}

void lp_text_observed(struct lp_text *out, const char *before, double share, const char *after)
{
	if (share < 1)
		lp_text_printf(out, "%sthe probes were in place for %.4g%% of the time, to keep within the budget%s",
			       before, share * 100, after);
}
