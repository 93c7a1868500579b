/* Dropping hits where control also passes a site when none is due: by helpers around it, or by a condition. */
#include "planner.h"

/* The guards of a probe share one state in each frame. That of a join is set just before it, so those can coexist. */
static bool would_disturb(const struct lp_planner *planner, const struct lp_site *site, const struct lp_guard *guard)
{
	LP_EACH(draft, &planner->drafts) {
		const struct lp_site *other = (*draft)->site;
		enum lp_guard_role role = (*draft)->recipes.guard_role;

		if (!role || other->function_entry != site->function_entry)
			continue;
		if ((role == LP_GUARD_CHECK && !other->join.own_count && site->join.own_count) ||
		    (role != LP_GUARD_CHECK && other->link_address == site->link_address) ||
		    (role != LP_GUARD_RAISE && lp_sites_are_at(&guard->raises, other)) ||
		    (role != LP_GUARD_LIFT && lp_sites_are_at(&guard->lifts, other)))
			return true;
	}
	return false;
}

static struct lp_error *add_watch(struct lp_planner *planner, const struct lp_site *site, enum lp_guard_role role,
				  struct lp_draft **ret)
{
	LP_TRY(lp_planner_add_draft(planner, lp_site_keep(planner->arena, site), ret));
	(*ret)->is_helper = (*ret)->is_needed = true;
	(*ret)->recipes.guard_role = role;
	lp_draft_fetch_frame(planner, *ret);
	return NULL;
}

static struct lp_error *add_watches(struct lp_planner *planner, const struct lp_sites *sites, enum lp_guard_role role)
{
	struct lp_draft *watch;

	LP_EACH(site, sites)
		LP_TRY(add_watch(planner, site, role, &watch));
	return NULL;
}

static struct lp_error *add_guard(struct lp_planner *planner, struct lp_draft *draft)
{
	const struct lp_site *site = draft->site;
	LP_SCOPED(lp_guard) guard = { 0 };
	bool can_guard = lp_planner_find_guard(planner, site, &guard);

	if (can_guard && !guard.raises.count)
		return NULL;
	can_guard = can_guard && !would_disturb(planner, site, &guard);
	if (!can_guard || (!planner->options->session_group && !draft->is_helper))
		lp_notice(planner->target->notices, LP_WARNING, "a probe in %s gets extra hits%s: %s",
			  site->frames.items[0].function ?: "the function",
			  can_guard ? ", except in lineprobe's own recordings" : "", lp_site_spurious_cause(site));
	if (!can_guard) {
		planner->unguarded = draft->is_helper ? planner->unguarded : lp_site_spurious_cause(site);
		return NULL;
	}
	draft->recipes.guard_role = LP_GUARD_CHECK;
	lp_draft_fetch_frame(planner, draft);
	LP_TRY(add_watches(planner, &guard.raises, LP_GUARD_RAISE));
	return add_watches(planner, &guard.lifts, LP_GUARD_LIFT);
}

/* The exits of one function's tail callees share their watches. */
static struct lp_error *follow_tail_calls(struct lp_planner *planner, struct lp_draft *exit, struct lp_map *chains)
{
	const struct lp_tail_watches *watches = exit->site->tail_watches;
	bool is_new;
	uint32_t *chain = lp_map_insert(chains, &watches, sizeof(watches), &is_new);
	struct lp_draft *draft;

	if (is_new)
		*chain = chains->values.count - 1;
	exit->recipes.guard_role = LP_GUARD_TAIL_EXIT;
	exit->recipes.tail_chain = *chain;
	lp_draft_fetch_frame(planner, exit);
	for (size_t i = 0; is_new && i < watches->count; i++) {
		LP_TRY(add_watch(planner, watches->items[i].site, LP_GUARD_LEAVE + watches->items[i].step, &draft));
		draft->recipes.tail_chain = *chain;
	}
	return NULL;
}

struct lp_error *lp_planner_add_guards(struct lp_planner *planner)
{
	LP_SCOPED(lp_map) chains = LP_MAP_OF(uint32_t);
	size_t count = planner->drafts.count;

	/* Entries go first, since values that were planned already rely on their guards. */
	for (size_t i = 0; i < count; i++) {
		struct lp_draft *draft = planner->drafts.items[i];

		if ((!draft->is_helper || draft->is_needed) && !draft->site->join.own_count)
			LP_TRY(add_guard(planner, draft));
	}
	for (size_t i = 0; i < count; i++)
		if (planner->drafts.items[i]->site->join.own_count)
			LP_TRY(add_guard(planner, planner->drafts.items[i]));
	for (size_t i = 0; i < count; i++)
		if (planner->drafts.items[i]->site->tail_watches)
			LP_TRY(follow_tail_calls(planner, planner->drafts.items[i], &chains));
	return NULL;
}

static const struct lp_term *register_now(const struct lp_scope *scope, unsigned int number)
{
	return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_REGISTER, .number = number });
}

static const struct lp_term *return_address(const struct lp_scope *scope, const struct lp_arch *arch)
{
	if (scope->site->kind == LP_SITE_RETURN)
		return register_now(scope, arch->program_counter);
	if (!arch->call_push_size)
		return register_now(scope, arch->return_address_register);

	struct lp_term top = { .kind = LP_TERM_REGISTER, .number = arch->stack_pointer, .is_mapped = true };

	return lp_term_load(scope->arena, lp_term_new(scope->arena, top), arch->call_push_size);
}

/* A call that is seen where it lands in its caller must not also be seen at its exit. */
const struct lp_term *lp_unless_landing(const struct lp_scope *scope, const struct lp_arch *arch,
					const struct lp_term *condition)
{
	enum { PAGE_OFFSET_MASK = 0xfff };
	struct lp_arena *arena = scope->arena;

	LP_EACH(landing, &scope->site->landings) {
		const struct lp_term *address = return_address(scope, arch);
		const struct lp_term *offset = lp_term_with(arena, LP_TERM_BIT_AND, address, PAGE_OFFSET_MASK);
		const struct lp_term *call =
			lp_term_load(arena, lp_term_with(arena, LP_TERM_ADD, address, -sizeof(landing->call_bytes)),
				     sizeof(landing->call_bytes));
		const struct lp_term *is_elsewhere = lp_term_binary(
			arena, LP_TERM_OR, lp_term_with(arena, LP_TERM_NOT_EQUAL, offset, landing->page_offset),
			lp_term_with(arena, LP_TERM_NOT_EQUAL, call, landing->call_bytes));

		condition = condition ? lp_term_binary(arena, LP_TERM_AND, is_elsewhere, condition) : is_elsewhere;
	}
	return condition;
}
