/* The pass over the hits. */
#include "groups.h"

enum { CACHE_LINE = 64 };

struct lp_group_worker {
	struct lp_map groups;
	struct lp_arena arena;
	struct lp_text key, values_key, scratch;
	struct lp_branch_history history;
	uint64_t hits[]; /* by event index */
};

struct collector {
	struct lp_visitor visitor;
	const struct lp_layout *layout;
	struct lp_group_worker **workers;
	bool needs_code, needs_data, needs_stack;

	/* Of a later pass. */
	const struct lp_groups *collected;
	struct lp_group_visitor *revisitor;
};

/* Starts the worker's key, with room for a stack of that depth. */
static struct lp_group_key *start_key(const struct collector *collector, struct lp_group_worker *worker,
				      struct lp_hit *hit, size_t depth)
{
	size_t size = sizeof(struct lp_group_key) + depth * sizeof(struct lp_location *);

	worker->key.size = 0;
	if (worker->key.capacity <= size)
		lp_text_grow(&worker->key, size);
	worker->key.size = size;

	struct lp_group_key *key = (struct lp_group_key *)worker->key.data;

	*key = (struct lp_group_key){ .event = hit->event, .depth = depth };
	if (collector->needs_data)
		key->data = lp_hit_data_location(hit);
	return key;
}

/* Ends the worker's key with the values of the columns. */
static struct lp_group *find_group(const struct lp_layout *layout, struct lp_group_worker *worker,
				   const struct lp_counted *counted)
{
	lp_layout_values_key(layout, counted, &worker->scratch, &worker->values_key);
	lp_text_bytes(&worker->key, worker->values_key.data, worker->values_key.size);
	struct lp_group *group = lp_map_insert(&worker->groups, worker->key.data, worker->key.size, NULL);

	if (!group->key) {
		group->key = lp_map_key(&worker->groups, group, NULL);
		group->values = lp_layout_keep_values(layout, counted, &worker->scratch, &worker->arena);
		group->values_key_size = worker->values_key.size;
	}
	return group;
}

static bool has_values_of(const struct lp_group *group, const struct lp_layout *layout, struct lp_group_worker *worker,
			  const struct lp_counted *counted)
{
	size_t size = group->values_key_size;

	lp_layout_values_key(layout, counted, &worker->scratch, &worker->values_key);
	return size == worker->values_key.size &&
	       (!size || memcmp(group->key->stack + group->key->depth, worker->values_key.data, size) == 0);
}

/* Among the groups of the first workers, the one that has the same key as one of `owner`; or NULL. */
static struct lp_group *find_equal(const struct lp_groups *groups, size_t worker_count,
				   const struct lp_group_worker *owner, const struct lp_group *group)
{
	size_t key_size;
	const void *key = lp_map_key(&owner->groups, group, &key_size);
	struct lp_group *equal = NULL;

	for (size_t i = 0; i < worker_count && !equal; i++)
		equal = lp_map_find(&groups->workers.items[i]->groups, key, key_size);
	return equal;
}

static void count_once(const struct collector *collector, struct lp_hit *hit, struct lp_group *group, uint64_t period)
{
	const struct lp_groups *collected = collector->collected;

	lp_count_add(&group->count, (struct lp_count){ 1, period });
	if (!collected)
		return;
	const struct lp_group *equal = find_equal(collected, collected->workers.count, collector->workers[0], group);

	if (equal)
		collector->revisitor->visit(collector->revisitor, hit, equal, period);
}

static void count_branches(const struct collector *collector, struct lp_group_worker *worker,
			   struct lp_counted *counted)
{
	struct lp_branches branches = lp_hit_branches(counted->hit);

	for (size_t i = 0; i < branches.count; i++) {
		struct lp_group_key *key = start_key(collector, worker, counted->hit, 0);

		counted->branch = &branches.items[i];
		key->code = counted->branch->to;
		key->source = counted->branch->from;
		count_once(collector, counted->hit, find_group(collector->layout, worker, counted), 1);
	}
}

static struct lp_stack limited_stack(const struct lp_layout *layout, struct lp_stack stack)
{
	if (layout->options->max_stack && stack.count > layout->options->max_stack) {
		stack.count = layout->options->max_stack;
		stack.is_cut = true;
	}
	return stack;
}

static void add_branch_totals(struct lp_group *group, const struct lp_branch_totals *more)
{
	for (size_t i = 0; i < group->key->branch_count; i++)
		lp_branch_totals_add(&group->branches[i], &more[i]);
}

static void count_history(const struct collector *collector, struct lp_group_worker *worker,
			  const struct lp_counted *counted)
{
	struct lp_branch_history *history = &worker->history;
	struct lp_stack stack = limited_stack(collector->layout, lp_hit_stack(counted->hit));

	lp_branch_history_read(history, lp_hit_branches(counted->hit), stack);
	struct lp_group_key *key = start_key(collector, worker, counted->hit, history->locations.count);

	key->code = stack.entries[0].location;
	key->branch_count = history->branches.count;
	key->has_stack = stack.was_recorded || key->branch_count;
	key->is_cut = stack.is_cut;
	for (size_t i = 0; i < key->depth; i++)
		key->stack[i] = history->locations.items[i];

	struct lp_group *group = find_group(collector->layout, worker, counted);

	count_once(collector, counted->hit, group, counted->hit->period);
	if (!group->branches)
		group->branches = LP_ARENA_ARRAY(&worker->arena, struct lp_branch_totals, history->branches.count);
	add_branch_totals(group, history->branches.items);
}

static struct lp_group *find_hit_group(const struct collector *collector, struct lp_group_worker *worker,
				       const struct lp_counted *counted, struct lp_stack stack)
{
	struct lp_group_key *key = start_key(collector, worker, counted->hit, stack.count);

	key->has_stack = stack.was_recorded;
	key->is_cut = stack.is_cut;
	for (size_t i = 0; i < stack.count; i++)
		key->stack[i] = stack.entries[i].location;
	if (collector->needs_code)
		key->code = lp_hit_location(counted->hit);
	return find_group(collector->layout, worker, counted);
}

/* A stack's memo holds the group of its last hit, which is usually that of the next. */
static void count_hit(const struct collector *collector, struct lp_group_worker *worker,
		      const struct lp_counted *counted)
{
	const struct lp_layout *layout = collector->layout;
	struct lp_hit *hit = counted->hit;
	struct lp_stack stack = collector->needs_stack ? lp_hit_stack(hit) : (struct lp_stack){ 0 };
	struct lp_group *group = stack.memo && !collector->needs_data ? (struct lp_group *)stack.memo->data : NULL;

	if (!group || !has_values_of(group, layout, worker, counted))
		group = find_hit_group(collector, worker, counted, limited_stack(layout, stack));
	if (stack.memo)
		stack.memo->data = group;
	count_once(collector, hit, group, layout->mode == LP_MODE_MEMORY ? (hit->weight ?: 1) : hit->period);
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker_index)
{
	const struct collector *collector = (const struct collector *)visitor;
	const struct lp_layout *layout = collector->layout;
	struct lp_group_worker *worker = collector->workers[worker_index];
	struct lp_counted counted = { .hit = hit, .time_quantum = layout->time_quantum };

	worker->hits[hit->event->index]++;
	if (layout->options->stats)
		return NULL;
	if (layout->mode == LP_MODE_BRANCHES)
		count_branches(collector, worker, &counted);
	else if (layout->mode == LP_MODE_BRANCH_HISTORY)
		count_history(collector, worker, &counted);
	else
		count_hit(collector, worker, &counted);
	return NULL;
}

/* A group joins its equal in an earlier worker's map, if there is one. */
static void merge_group(struct lp_groups *groups, size_t worker_index, struct lp_group *group)
{
	struct lp_group *equal = find_equal(groups, worker_index, groups->workers.items[worker_index], group);

	if (!equal) {
		LP_PUSH(groups, group);
		return;
	}
	lp_count_add(&equal->count, group->count);
	add_branch_totals(equal, group->branches);
}

static void merge_workers(struct lp_groups *groups, size_t event_count)
{
	for (size_t i = 0; i < groups->workers.count; i++) {
		const struct lp_group_worker *worker = groups->workers.items[i];

		for (size_t event = 0; event < event_count; event++)
			groups->hits[event] += worker->hits[event];
		LP_EACH(group, &worker->groups.values)
			merge_group(groups, i, *group);
	}
}

static struct lp_error *collect(struct lp_analysis *analysis, const struct lp_layout *layout, struct lp_groups *groups,
				const struct lp_groups *collected, struct lp_group_visitor *revisitor)
{
	size_t event_count = analysis->events.count;
	bool shows_code = lp_layout_has_subject(layout, LP_OF_CODE);

	groups->hits = lp_alloc(event_count, sizeof(*groups->hits));
	for (unsigned int i = 0; i < analysis->workers.count; i++) {
		/* The spare line keeps one worker's counts from sharing a cache line with what follows. */
		struct lp_group_worker *worker =
			lp_alloc(1, sizeof(*worker) + event_count * sizeof(*worker->hits) + CACHE_LINE);

		worker->groups = LP_MAP_OF(struct lp_group);
		LP_PUSH(&groups->workers, worker);
	}
	struct collector collector = {
		.visitor = { .visit = visit, .takes_blank_locations = true, .needs_time_order = revisitor },
		.layout = layout,
		.workers = groups->workers.items,
		.needs_code = shows_code || layout->shows_chains || layout->across_builds ||
			      layout->options->format == LP_REPORT_HTML,
		.needs_data = lp_layout_has_subject(layout, LP_OF_DATA),
		.needs_stack = layout->shows_chains || (layout->shows_children && shows_code) ||
			       lp_layout_has_subject(layout, LP_OF_PARENT) ||
			       lp_layout_has_subject(layout, LP_OF_CALLER),
		.collected = collected,
		.revisitor = revisitor,
	};

	LP_TRY(lp_analysis_walk(analysis, &collector.visitor));
	merge_workers(groups, event_count);
	return NULL;
}

struct lp_error *lp_groups_collect(struct lp_analysis *analysis, const struct lp_layout *layout,
				   struct lp_groups *groups)
{
	return collect(analysis, layout, groups, NULL, NULL);
}

struct lp_error *lp_groups_revisit(struct lp_analysis *analysis, const struct lp_layout *layout,
				   const struct lp_groups *groups, struct lp_group_visitor *visitor)
{
	struct lp_groups again = { 0 };
	struct lp_error *err = collect(analysis, layout, &again, groups, visitor);

	lp_groups_release(&again);
	return err;
}

void lp_groups_release(struct lp_groups *groups)
{
	LP_EACH(item, &groups->workers) {
		struct lp_group_worker *worker = *item;

		lp_map_release(&worker->groups);
		lp_arena_release(&worker->arena);
		lp_text_release(&worker->key);
		lp_text_release(&worker->values_key);
		lp_text_release(&worker->scratch);
		lp_branch_history_release(&worker->history);
		free(worker);
	}
	LP_RELEASE(&groups->workers);
	LP_RELEASE(groups);
	free(groups->hits);
}
