/* Counts, for each field of a plan, the sites where it is unavailable. */
#include "internal/probe/gaps.h"

static void add_site(const struct lp_planned_site *site, struct lp_map *index_by_field, struct lp_gaps *gaps)
{
	gaps->site_count++;
	for (size_t i = 0; i < site->unavailable.count; i++) {
		const char *field = site->unavailable.items[i];
		bool is_new;
		size_t *index = lp_map_insert(index_by_field, field, strlen(field), &is_new);

		if (is_new) {
			*index = gaps->count;
			LP_PUSH(gaps, { .field = field, .reason = site->reasons.items[i] });
		}
		gaps->items[*index].site_count++;
	}
}

void lp_plan_gaps(const struct lp_plan *plan, struct lp_gaps *gaps)
{
	LP_SCOPED(lp_map) index_by_field = LP_MAP_OF(size_t);

	LP_EACH(event, &plan->events) {
		if (event->is_helper)
			continue;
		LP_EACH(site, &event->sites)
			add_site(site, &index_by_field, gaps);
	}
}
