/*
 * Planning for sites whose hits are only counted. Sites that run equally often share a probe. Where that would need a
 * single step, the count is the sum of the edges that lead there, and one probe on a branch counts both of its edges.
 */
#include "internal/dwarf/stretches.h"
#include "planner.h"

enum { MAX_APPROACHES = 32 };

/* A site that was asked for. It runs as often as these counters add up to. */
struct counted_site {
	const struct lp_site *site;
	size_t *counters, count;
};

struct counter_search {
	struct lp_approaches approaches;
	struct lp_planner *planner;
	struct lp_plan *plan;
	const struct lp_blocks *blocks;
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
	const struct lp_block *block = lp_block_of(search->blocks, approach->node);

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
		       ? lp_code_node_at(target->code, target->index, site->link_address, &search->blocks)
		       : NULL;
}

static void add_counters(struct counter_search *search, struct counted_site *counted, uint64_t link_address,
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

static void find_counters(struct counter_search *search, struct counted_site *counted)
{
	const struct lp_node *node = node_of(search, counted->site);
	const struct lp_node *alike = node ? lp_cheapest_alike(search->blocks, node) : NULL;
	bool by_edges = alike && !alike->instruction.is_emulated && search->planner->backend->runs_programs &&
			lp_find_approaches(search->blocks, alike, &search->approaches);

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
	LP_EACH_VALUE(struct counted_site, counted, &plan->counted) {
		const struct lp_node *node = node_of(&search, counted->site);
		const struct lp_block *block = node ? lp_block_of(search.blocks, node) : NULL;

		lp_map_insert(&search.counted_blocks, &block, sizeof(block), NULL);
	}
	LP_EACH_VALUE(struct counted_site, counted, &plan->counted)
		find_counters(&search, counted);
	LP_EACH(site, &plan->sites)
		LP_TRY(lp_planner_add_draft(planner, site, &draft));
	return NULL;
}

static void ask_for(struct lp_plan *plan, const struct lp_site *sites, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct counted_site *counted =
			lp_map_insert(&plan->counted, &sites[i].link_address, sizeof(uint64_t), NULL);

		counted->site = counted->site ?: &sites[i];
		if (!plan->sites.count) /* to try the back ends with */
			LP_PUSH(&plan->sites, sites[i]);
	}
}

static struct lp_error *nothing_to_count(const struct lp_listing *listing, const char *range)
{
	struct lp_error *err = lp_error_new(LP_NO_CODE, "no line of %s can be probed", range);

	LP_EACH(line, &listing->lines)
		if (line->refusal)
			return lp_error_hint(err, "line %u: %s", line->line, line->refusal);
	return err;
}

struct lp_error *lp_plan_counts(struct lp_target *target, const struct lp_listing *listing, const char *name,
				const struct lp_plan_options *options, struct lp_plan **ret)
{
	LP_SCOPED(lp_plan) *plan = LP_NEW(struct lp_plan);
	LP_SCOPED(lp_planner) planner = lp_planner_start(target, options, &plan->arena);

	plan->action = LP_ACTION_COUNT;
	plan->target = target;
	plan->counted = LP_MAP_OF(struct counted_site);
	LP_EACH(line, &listing->lines) {
		ask_for(plan, line->sites, line->site_count);
		ask_for(plan, line->check.sites, line->check.count);
		ask_for(plan, line->zero_check.sites, line->zero_check.count);
	}
	if (!plan->sites.count)
		return nothing_to_count(listing, name);
	LP_TRY(lp_choose_backend(&planner, plan, draft_sites));
	lp_plan_make_events(&planner, plan);
	plan->name = lp_arena_strdup(&plan->arena, name);
	plan->counters = LP_ARENA_ARRAY(&plan->arena, uint64_t, lp_counter_number(plan->sites.count, false));
	LP_TRY(lp_place_condition(&planner, plan));
	*ret = LP_TAKE(plan);
	return NULL;
}

uint64_t lp_plan_hits_of(const struct lp_plan *plan, const struct lp_site *site)
{
	const struct counted_site *counted = lp_map_find(&plan->counted, &site->link_address, sizeof(uint64_t));
	uint64_t total = 0;

	for (size_t i = 0; i < counted->count; i++)
		total += plan->counters[counted->counters[i]];
	return total;
}
