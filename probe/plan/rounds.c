/* Helpers that keep the rounds of a loop through a function's first instruction from passing for calls. */
#include "planner.h"

static bool have_frames(struct lp_planner *planner, const struct lp_sites *sites)
{
	LP_EACH(site, sites) {
		struct lp_scope scope = lp_planner_scope(planner, site);

		if (lp_scope_frame(&scope)->kind == LP_TERM_UNKNOWN)
			return false;
	}
	return true;
}

static bool find_loop(struct lp_planner *planner, const struct lp_site *entry, struct lp_entry_loop *loop)
{
	LP_SCOPED(lp_error) *err = lp_resolve_entry_loop(planner->target, entry, loop);

	return !err && have_frames(planner, &loop->turns) && have_frames(planner, &loop->ends);
}

bool lp_planner_can_tell_calls(struct lp_planner *planner, const struct lp_site *entry)
{
	LP_SCOPED(lp_entry_loop) loop = { 0 };

	return find_loop(planner, entry, &loop);
}

static struct lp_error *add_watches(struct lp_planner *planner, const struct lp_sites *sites, enum lp_loop_role role)
{
	struct lp_draft *watch;

	LP_EACH(site, sites) {
		LP_TRY(lp_planner_add_draft(planner, lp_site_keep(planner->arena, site), &watch));
		watch->is_helper = watch->is_needed = true;
		watch->recipes.loop_role = role;
		lp_draft_fetch_frame(planner, watch);
	}
	return NULL;
}

static struct lp_error *watch_loop(struct lp_planner *planner, struct lp_draft *draft)
{
	LP_SCOPED(lp_entry_loop) loop = { 0 };
	bool can_watch = find_loop(planner, draft->site, &loop);

	if (can_watch && !loop.turns.count)
		return NULL;
	if (!can_watch || (!planner->options->session_group && !draft->is_helper))
		lp_notice(planner->target->notices, LP_WARNING,
			  "a loop in %s jumps back to its first instruction, so each round of the loop is a hit too%s",
			  draft->site->frames.items[0].function ?: "the function",
			  can_watch ? ", except in lineprobe's own recordings" : "");
	if (!can_watch)
		return NULL;
	draft->recipes.loop_role = LP_LOOP_HEAD;
	lp_draft_fetch_frame(planner, draft);
	LP_TRY(add_watches(planner, &loop.turns, LP_LOOP_TURN));
	return add_watches(planner, &loop.ends, LP_LOOP_END);
}

struct lp_error *lp_planner_watch_loops(struct lp_planner *planner)
{
	for (size_t i = 0, count = planner->drafts.count; i < count; i++) {
		struct lp_draft *draft = planner->drafts.items[i];

		if (!draft->is_helper || draft->is_needed)
			LP_TRY(watch_loop(planner, draft));
	}
	return NULL;
}
