/* Whether a hit meets the condition of its site. */
#include "evaluate.h"

enum lp_hit_verdict lp_raw_hit_verdict(const struct lp_raw_hit *hit, struct lp_arena *arena)
{
	struct lp_evaluation evaluation = { hit, lp_raw_hit_site(hit), arena, "" };
	const struct lp_term *condition = evaluation.site ? evaluation.site->recipes->condition : NULL;
	uint64_t truth = !hit->is_spurious;

	if (truth && condition && !lp_evaluate(&evaluation, condition, &truth))
		return LP_HIT_UNDECIDED;
	return truth ? LP_HIT_PASSES : LP_HIT_FAILS;
}
