/*
 * A site moves on to an emulated instruction that runs exactly as often, or else back to the jumps that lead to it.
 * It keeps its order among all probes, and all that it reads must be had there too. Otherwise it stays.
 */
#include "internal/probe/moves.h"

#include "internal/dwarf/recipe.h"
#include "internal/probe/backend.h"
#include "rewind.h"

#include <sys/stat.h>

enum { MAX_MOVE = 48 /* instructions */, MAX_APPROACHES = 4 };

struct placed_site {
	ino_t file;
	uint64_t link_address; /* before any move */
	struct lp_plan *plan;
	struct lp_planned_event *event;
	size_t index;			   /* in the event's sites */
	struct lp_catalog_site *described; /* NULL where it only counts */
};

struct placed_sites {
	LP_ITEMS(struct placed_site);
};

/* The sites at one address. They move together or not at all, since the trap is paid for anyway. */
struct site_group {
	struct placed_site *items;
	size_t count;
	const struct lp_blocks *blocks;
	const struct lp_node *node; /* NULL unless it could do with a move */
	uint64_t link_address;	    /* of its probe, or where the straight way from its probes starts */
	bool is_early;		    /* it has moved back */
};

/* For one file. */
struct mover {
	struct lp_approaches approaches;
	LP_VECTOR(struct site_group) groups;
	const struct site_group *group; /* that the approaches are for */
	struct lp_map probed;		/* the set of link addresses that are trapped anyway */
	bool has_ranks;			/* one back end has all the sites, and fires those of an instruction by rank */
	bool with_stacks;
};

static void mover_release(struct mover *mover)
{
	LP_RELEASE(&mover->approaches);
	LP_RELEASE(&mover->groups);
	lp_map_release(&mover->probed);
}
LP_DEFINE_SCOPED_VALUE(mover)

static struct lp_planned_site *planned_of(const struct placed_site *it)
{
	return &it->event->sites.items[it->index];
}

/* Where the catalog has to follow the probe, `steps` would lose track of the addresses that its sites share. */
static bool is_movable(const struct placed_site *it, bool is_alone)
{
	const struct lp_plan *plan = it->plan;
	const struct lp_site *site = planned_of(it)->site;

	return plan->action == LP_ACTION_RECORD && !it->event->is_helper && it->described && plan->target->code &&
	       (site->kind == LP_SITE_LINE || site->kind == LP_SITE_ENTRY) && !site->join.own_count &&
	       !it->described->recipes->guard_role && !planned_of(it)->carry_count &&
	       (is_alone || plan->backend->runs_programs || !plan->spec->steps.part);
}

/* tracefs cannot compute, so there a fetch must stay as it is. */
static bool rewind_site(const struct lp_rewind *rewind, const struct placed_site *it, struct lp_arena *arena,
			struct lp_planned_site *ret)
{
	const struct lp_planned_site *planned = planned_of(it);
	size_t count = it->event->argument_names.count;
	struct lp_fetch *fetches = lp_arena_copy(arena, planned->fetches, count * sizeof(*fetches));

	*ret = *planned;
	ret->fetches = fetches;
	for (size_t i = 0; i < count; i++)
		if (!lp_rewind_fetch(rewind, arena, &fetches[i]) ||
		    (!it->plan->backend->runs_programs && fetches[i].term != planned->fetches[i].term))
			return false;
	return lp_rewind_term(rewind, arena, &ret->condition) && lp_rewind_term(rewind, arena, &ret->gate.frame) &&
	       lp_rewind_term(rewind, arena, &ret->gate.wanted) && lp_rewind_term(rewind, arena, &ret->gate.goroutine);
}

static bool can_rewind(const struct site_group *group, const struct lp_rewind *rewind)
{
	LP_SCOPED(lp_arena) scratch = { 0 };

	return LP_ALL(it, group, rewind_site(rewind, it, &scratch, &(struct lp_planned_site){ 0 }));
}

static struct lp_planned_site moved_site(const struct lp_rewind *rewind, const struct placed_site *it,
					 const struct lp_node *node, uint32_t flags)
{
	struct lp_site *site = lp_arena_copy(&it->plan->arena, planned_of(it)->site, sizeof(*site));
	struct lp_planned_site moved;

	rewind_site(rewind, it, &it->plan->arena, &moved);
	site->link_address = node->instruction.address;
	site->flags = flags == LP_ANY_FLAGS ? 0 : flags;
	moved.site = site;
	moved.displacement = (int64_t)(it->link_address - site->link_address);
	moved.rank = rewind->is_early ? (int64_t)it->link_address : moved.displacement;
	return moved;
}

static bool cross(const struct mover *mover, struct lp_rewind *rewind, const struct lp_node *node)
{
	uint32_t of_stack = 1U << rewind->arch->stack_pointer | 1U << rewind->arch->frame_pointer;

	lp_rewind_cross(rewind, node);
	return !(mover->with_stacks && lp_code_register_use(rewind->code, node).changed & of_stack);
}

/* To the first emulated instruction; or with `may_be_stepped` to the next probe, whose trap is paid for anyway. */
static void move_on(struct mover *mover, struct site_group *group, bool may_be_stepped)
{
	const struct site_group *later = group + 1 < mover->groups.items + mover->groups.count ? group + 1 : NULL;
	uint64_t limit = later ? later->link_address - !mover->has_ranks : UINT64_MAX;
	struct lp_code *code = group->blocks->code;
	struct lp_rewind rewind = lp_rewind_start(code, group->items->plan->target->arch, group->node, false);
	const struct lp_node *node = group->node, *next;

	do {
		next = node - group->node < MAX_MOVE ? lp_sure_successor(group->blocks, node) : NULL;
		if (!next || next->instruction.address > limit || !cross(mover, &rewind, node))
			return;
		node = next;
	} while (!lp_code_is_cheap(code, node) &&
		 !(may_be_stepped && later && !later->is_early && node->instruction.address == later->link_address));
	if (!can_rewind(group, &rewind))
		return;
	group->node = NULL;
	group->link_address = node->instruction.address;
	LP_EACH(it, group) {
		*planned_of(it) = moved_site(&rewind, it, node, LP_ANY_FLAGS);
		if (!it->plan->backend->runs_programs)
			it->described->link_address = group->link_address;
	}
}

static bool follow_approach(const struct mover *mover, const struct lp_approach *approach, struct lp_rewind *rewind)
{
	const struct site_group *group = mover->group;

	*rewind = lp_rewind_start(group->blocks->code, group->items->plan->target->arch, approach->node, true);
	if (approach->node->instruction.flow == LP_FLOW_NEXT && !cross(mover, rewind, approach->node))
		return false;
	for (const struct lp_node *node = approach->next; node < group->node; node++)
		if (!cross(mover, rewind, node))
			return false;
	return true;
}

/* A probe on a jump fires just before one on its target would. */
static uint64_t start_of_way(const struct lp_approach *approach)
{
	const struct lp_instruction *probed = &approach->node->instruction;

	return probed->flow == LP_FLOW_NEXT ? probed->address : approach->next->instruction.address - 1;
}

/* A probe on a line that seldom runs must cost next to nothing, so it takes no branch that may run far more often. */
static bool accepts(struct lp_approaches *approaches, const struct lp_approach *approach)
{
	struct mover *mover = (struct mover *)approaches;
	const struct site_group *earlier = mover->group > mover->groups.items ? mover->group - 1 : NULL;
	struct lp_rewind rewind;

	if (earlier && start_of_way(approach) < earlier->link_address)
		return false;
	return (!approach->may_run_more ||
		lp_map_find(&mover->probed, &approach->node->instruction.address, sizeof(uint64_t))) &&
	       follow_approach(mover, approach, &rewind) && can_rewind(mover->group, &rewind);
}

static void move_back(struct mover *mover, struct site_group *group)
{
	struct lp_rewind rewind;

	mover->group = group;
	if (!lp_find_approaches(group->blocks, group->node, &mover->approaches))
		return;
	for (size_t i = mover->approaches.count; i--;) { /* the site itself is replaced last */
		const struct lp_approach *approach = &mover->approaches.items[i];

		follow_approach(mover, approach, &rewind);
		group->link_address = LP_MIN(group->link_address, start_of_way(approach));
		LP_EACH(it, group) {
			struct lp_planned_site moved = moved_site(&rewind, it, approach->node, approach->flags);

			if (i)
				moved.unavailable = moved.reasons = (struct lp_strings){ 0 };
			*(i ? LP_PUSH(&it->event->sites, { 0 }) : planned_of(it)) = moved;
		}
	}
	group->node = NULL;
	group->is_early = true;
}

static void add_group(struct mover *mover, struct placed_site *first, size_t count)
{
	struct site_group *group = LP_PUSH(&mover->groups, { first, count, .link_address = first->link_address });
	const struct lp_target *target = first->plan->target;
	bool may_move = true;

	LP_EACH(it, group) {
		may_move &= is_movable(it, count == 1);
		mover->has_ranks &= it->plan->backend->runs_programs && it->plan->action == LP_ACTION_RECORD &&
				    it->plan->target == mover->groups.items->items->plan->target &&
				    !planned_of(it)->site->other_file;
	}
	if (may_move)
		group->node = lp_code_node_at(target->code, target->index, first->link_address, &group->blocks);
	if (group->node && group->node->instruction.is_emulated)
		group->node = NULL;
}

static void move_all_on(struct mover *mover, bool may_be_stepped)
{
	for (size_t i = mover->groups.count; i--;)
		if (mover->groups.items[i].node)
			move_on(mover, &mover->groups.items[i], may_be_stepped);
}

static void move_in_file(struct placed_site *first, struct placed_site *end, bool with_stacks)
{
	LP_SCOPED(mover) mover = { { .most = MAX_APPROACHES, .accepts = accepts },
				   .has_ranks = true,
				   .with_stacks = with_stacks };

	for (struct placed_site *next = first; first < end; first = next) {
		while (next < end && next->link_address == first->link_address)
			next++;
		add_group(&mover, first, next - first);
	}
	move_all_on(&mover, false);
	if (!mover.has_ranks)
		return;
	LP_EACH(group, &mover.groups)
		lp_map_insert(&mover.probed, &group->link_address, sizeof(uint64_t), NULL);
	LP_EACH(group, &mover.groups)
		if (group->node)
			move_back(&mover, group);
	move_all_on(&mover, true);
}

static ino_t inode_of(struct lp_binary *binary)
{
	struct stat file;

	return fstat(lp_binary_fd(binary), &file) == 0 ? file.st_ino : 0;
}

static void list_sites(struct lp_plan *plan, struct placed_sites *sites)
{
	ino_t own = inode_of(plan->target->binary);

	LP_EACH(event, &plan->events) {
		const struct lp_catalog_event *described = lp_catalog_find(&plan->catalog, event->group, event->name);

		for (size_t i = 0; i < event->sites.count; i++) {
			const struct lp_site *site = event->sites.items[i].site;

			LP_PUSH(sites, { site->other_file ? inode_of(site->other_file) : own, site->link_address, plan,
					 event, i, described ? (struct lp_catalog_site *)&described->sites[i] : NULL });
		}
	}
}

void lp_plans_move_sites(struct lp_plan *const *plans, size_t count, bool with_stacks)
{
	LP_SCOPED_FREE struct placed_sites sites = { 0 };

	for (size_t i = 0; i < count; i++)
		if (plans[i]->target->kind == LP_TARGET_FILE)
			list_sites(plans[i], &sites);
	LP_SORT_BY(it, &sites, it->file, it->link_address);
	for (size_t first = 0, end = 0; first < sites.count; first = end) {
		while (end < sites.count && sites.items[end].file == sites.items[first].file)
			end++;
		move_in_file(&sites.items[first], &sites.items[end], with_stacks);
	}
}
