/* A layout is the arguments of one event: the union of its sites' fetches. */
#pragma once

#include "planner.h"

struct lp_slot {
	struct lp_draft_fetch model; /* the first fetch that took it */
	size_t width;		     /* the most of those that use it */
	size_t user_count;
	size_t field_rank;
	const struct lp_draft *last_user;
};

struct lp_event_layout {
	const char *key; /* what its drafts must have in common */
	LP_VECTOR(struct lp_slot) slots;
	LP_VECTOR(struct lp_draft *) drafts;
	size_t end_mark; /* as in the catalog */
	size_t room;	 /* the least of its drafts' */
};

struct lp_layouts {
	LP_ITEMS(struct lp_event_layout);
};

/* Gives each draft a layout, and each fetch the number of its argument. Helpers come last. */
void lp_layouts_make(struct lp_planner *planner, struct lp_layouts *layouts);
void lp_layouts_release(struct lp_layouts *layouts);
LP_DEFINE_SCOPED_VALUE(lp_layouts)

/* A field keeps its own name only if every site has its value there: perf would show a stand-in as the value. */
static inline bool lp_slot_is_plain(const struct lp_event_layout *layout, const struct lp_slot *slot)
{
	return slot->model.role == LP_ROLE_PLAIN && slot->user_count == layout->drafts.count;
}
