/*
 * Planning for sites whose hits are only counted. Sites that run equally often share a probe. Where that would need a
 * single step, the count is the sum of the edges that lead there, and one probe on a branch counts both of its edges.
 */
#include "internal/dwarf/stretches.h"
#include "planner.h"

enum { MAX_APPROACHES = 32 };

struct counter_search {
	struct lp_approaches approaches;
	struct lp_planner *planner;
	struct lp_plan *plan;
	struct lp_function_code function;
	struct lp_map counted_blocks; /* a set */
	struct lp_map probes;	      /* their indexes in the plan's sites, by link address */
};

static void counter_search_release(struct counter_search *search)
{
	LP_RELEASE(&search->approaches);
	lp_map_release(&search->counted_blocks);
	lp_map_release(&search->probes);
}
LP_DEFINE_SCOPED_VALUE(counter_search)

/* A rare line must not be counted at the price of a hot branch, unless that runs no more than some other line. */
static bool is_affordable(struct lp_approaches *approaches, const struct lp_approach *approach)
{
	enum { MAX_BLOCKS_BACK = 3 };
	struct counter_search *search = (struct counter_search *)approaches;
	const struct lp_block *block = lp_block_of(search->function.blocks, approach->node);

	for (int i = 0; approach->may_run_more && block && i < MAX_BLOCKS_BACK; i++) {
		if (lp_map_find(&search->counted_blocks, &block, sizeof(block)))
			return true;
		block = block->dominator && block->dominator->loop == block->loop ? block->dominator : NULL;
	}
	return !approach->may_run_more;
}

static const struct lp_node *node_of(struct counter_search *search, const struct lp_site *site)
{
	const struct lp_target *target = search->plan->target;

	return target->kind == LP_TARGET_FILE && target->code
		       ? lp_code_node_at(target->code, target->index, site->link_address, &search->function)
		       : NULL;
}

static void add_counters(struct counter_search *search, struct lp_counted_site *counted, uint64_t link_address,
			 uint32_t flags)
{
	struct lp_sites *probes = &search->plan->sites;
	bool is_new;
	size_t *number = lp_map_insert(&search->probes, &link_address, sizeof(link_address), &is_new);

	if (is_new) {
		*number = probes->count;
		LP_PUSH(probes, *counted->site)->link_address = link_address;
	}

	struct lp_site *probe = &probes->items[*number];

	if (flags != LP_ANY_FLAGS && !probe->flags)
		probe->flags = flags;
	if (flags != probe->flags)
		counted->counters[counted->count++] = lp_counter_number(*number, false);
	if (flags == probe->flags || flags == LP_ANY_FLAGS)
		counted->counters[counted->count++] = lp_counter_number(*number, true);
}

static void find_counters(struct counter_search *search, struct lp_counted_site *counted)
{
	const struct lp_node *node = node_of(search, counted->site);
	const struct lp_node *alike = node ? lp_cheapest_alike(&search->function, node) : NULL;
	bool by_edges = alike && !alike->instruction.is_emulated && search->planner->backend->runs_programs &&
			lp_find_approaches(&search->function, alike, &search->approaches);

	counted->count = 0;
	counted->counters = LP_ARENA_ARRAY(&search->plan->arena, size_t, by_edges ? 2 * search->approaches.count : 2);
	if (!by_edges) {
		add_counters(search, counted, alike ? alike->instruction.address : counted->site->link_address,
			     LP_ANY_FLAGS);
		return;
	}
	LP_EACH(approach, &search->approaches)
		add_counters(search, counted, approach->node->instruction.address, approach->flags);
}

static struct lp_error *draft_sites(struct lp_planner *planner, struct lp_plan *plan)
{
	LP_SCOPED(counter_search) search = {
		{ .most = MAX_APPROACHES, .accepts = is_affordable }, planner, plan, .probes = LP_MAP_OF(size_t)
	};
	struct lp_draft *draft;

	plan->sites.count = 0;
	LP_EACH(counted, &plan->counted) {
		const struct lp_node *node = node_of(&search, counted->site);
		const struct lp_block *block = node ? lp_block_of(search.function.blocks, node) : NULL;

		lp_map_insert(&search.counted_blocks, &block, sizeof(block), NULL);
	}
	LP_EACH(counted, &plan->counted)
		find_counters(&search, counted);
	LP_EACH(site, &plan->sites)
		LP_TRY(lp_planner_add_draft(planner, site, &draft));
	return NULL;
}

struct lp_error *lp_plan_counts(struct lp_target *target, const struct lp_sites *sites, const char *name,
				const struct lp_plan_options *options, struct lp_plan **ret)
{
	LP_SCOPED(lp_plan) *plan = LP_NEW(struct lp_plan);
	LP_SCOPED(lp_planner) planner = lp_planner_start(target, options, &plan->arena);

	plan->action = LP_ACTION_COUNT;
	plan->target = target;
	plan->counted.items = LP_ARENA_ARRAY(&plan->arena, struct lp_counted_site, sites->count);
	LP_EACH(site, sites)
		plan->counted.items[plan->counted.count++].site = lp_arena_copy(&plan->arena, site, sizeof(*site));
	LP_PUSH(&plan->sites, sites->items[0]); /* to try the back ends with */
	LP_TRY(lp_choose_backend(&planner, plan, draft_sites));
	lp_plan_make_events(&planner, plan);
	plan->name = lp_arena_strdup(&plan->arena, name);
	LP_TRY(lp_place_condition(&planner, plan));
	*ret = LP_TAKE(plan);
	return NULL;
}
