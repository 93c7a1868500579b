/*
 * A site moves on to an emulated instruction that runs exactly as often, if it passes no other probe on the way and
 * all that it reads can be worked back. Otherwise it stays.
 */
#include "internal/probe/moves.h"

#include "internal/dwarf/recipe.h"
#include "internal/probe/backend.h"
#include "rewind.h"

#include <sys/stat.h>

enum { MAX_MOVE = 24 /* instructions */ };

struct placed_site {
	ino_t file;
	uint64_t link_address;
	struct lp_plan *plan;
	struct lp_planned_site *planned;
	size_t fetch_count;
	struct lp_catalog_site *described; /* NULL where it only counts */
	bool is_movable;
};

/* The sites at one address. They move together or not at all, since the trap is paid for anyway. */
struct site_group {
	struct placed_site *items;
	size_t count;
};

struct placed_sites {
	LP_ITEMS(struct placed_site);
};

static bool is_movable(const struct lp_plan *plan, const struct lp_planned_event *event, const struct placed_site *it)
{
	const struct lp_site *site = it->planned->site;

	return plan->action == LP_ACTION_RECORD && !event->is_helper && it->described && plan->target->code &&
	       (site->kind == LP_SITE_LINE || site->kind == LP_SITE_ENTRY) && !site->join.own_count &&
	       !it->described->recipes->guard_role && !it->planned->carry_count;
}

static void list_sites(struct lp_plan *plan, struct placed_sites *sites)
{
	LP_EACH(event, &plan->events) {
		const struct lp_catalog_event *described = lp_catalog_find(&plan->catalog, event->group, event->name);

		LP_EACH(planned, &event->sites) {
			struct stat file = { 0 };

			fstat(lp_binary_fd(planned->site->other_file ?: plan->target->binary), &file);

			struct placed_site *it =
				LP_PUSH(sites, { file.st_ino, planned->site->link_address, plan, planned,
						 .fetch_count = event->argument_names.count });

			if (described)
				it->described =
					(struct lp_catalog_site *)&described->sites[planned - event->sites.items];
			it->is_movable = is_movable(plan, event, it);
		}
	}
}

static int by_place(const void *a, const void *b)
{
	const struct placed_site *first = a, *second = b;

	return LP_COMPARE(first->file, second->file) ?: LP_COMPARE(first->link_address, second->link_address);
}

/* tracefs cannot compute, so there a fetch must stay as it is. */
static bool rewind_site(const struct lp_rewind *rewind, const struct placed_site *it, struct lp_planned_site *ret)
{
	struct lp_arena *arena = &it->plan->arena;
	struct lp_fetch *fetches = lp_arena_copy(arena, it->planned->fetches, it->fetch_count * sizeof(*fetches));

	*ret = *it->planned;
	ret->fetches = fetches;
	for (size_t i = 0; i < it->fetch_count; i++)
		if (!lp_rewind_fetch(rewind, arena, &fetches[i]) ||
		    (!it->plan->backend->runs_programs && fetches[i].term != it->planned->fetches[i].term))
			return false;
	return lp_rewind_term(rewind, arena, &ret->condition) && lp_rewind_term(rewind, arena, &ret->gate.frame) &&
	       lp_rewind_term(rewind, arena, &ret->gate.wanted) && lp_rewind_term(rewind, arena, &ret->gate.goroutine);
}

static void move_group(struct site_group group, const struct lp_rewind *rewind, uint64_t link_address)
{
	LP_SCOPED_FREE struct lp_planned_site *moved = lp_alloc(group.count, sizeof(*moved));

	for (size_t i = 0; i < group.count; i++)
		if (!rewind_site(rewind, &group.items[i], &moved[i]))
			return;
	LP_EACH(it, &group) {
		*it->planned = moved[it - group.items];
		((struct lp_site *)it->planned->site)->link_address = it->described->link_address = link_address;
	}
}

/* `steps` has noted the addresses that its sites share. */
static bool may_move(struct site_group group)
{
	LP_EACH(it, &group)
		if (!it->is_movable || (group.count > 1 && it->plan->spec->steps.part))
			return false;
	return true;
}

/* `limit` is the address of the next probe. */
static void try_group(struct site_group group, uint64_t limit, bool with_stacks)
{
	struct lp_target *target = group.items->plan->target;
	struct lp_function_code function;
	const struct lp_node *next, *start = may_move(group) ? lp_code_node_at(target->code, target->index,
									       group.items->link_address, &function)
							     : NULL;
	uint32_t of_stack = with_stacks ? 1U << target->arch->stack_pointer | 1U << target->arch->frame_pointer : 0;

	if (!start || start->instruction.is_emulated)
		return;

	struct lp_rewind rewind = lp_rewind_start(target->code, target->arch, start);

	for (const struct lp_node *node = start; node - start < MAX_MOVE; node = next) {
		next = lp_sure_successor(&function, node);
		if (!next || next->instruction.address >= limit ||
		    (lp_code_register_use(target->code, node).effect.written & of_stack) ||
		    !lp_rewind_cross(&rewind, node))
			return;
		if (next->instruction.is_emulated && !lp_code_refusal(target->code, &next->instruction)) {
			move_group(group, &rewind, next->instruction.address);
			return;
		}
	}
}

void lp_plans_move_sites(struct lp_plan *const *plans, size_t count, bool with_stacks)
{
	LP_SCOPED_FREE struct placed_sites sites = { 0 };

	for (size_t i = 0; i < count; i++)
		if (plans[i]->target->kind == LP_TARGET_FILE)
			list_sites(plans[i], &sites);
	LP_SORT(&sites, by_place);
	for (size_t first = 0, end = 0; first < sites.count; first = end) {
		while (end < sites.count && by_place(&sites.items[first], &sites.items[end]) == 0)
			end++;

		bool is_last = end == sites.count || sites.items[end].file != sites.items[first].file;

		try_group((struct site_group){ &sites.items[first], end - first },
			  is_last ? UINT64_MAX : sites.items[end].link_address, with_stacks);
	}
}
