/* Sorts hits by spec and by task, puts those of one address in order, and judges the calls that come of them. */
#include "stop.h"

#include "internal/dwarf/catalog.h"
#include "internal/dwarf/recipe.h"

enum {
	MAX_OPEN_CALLS = 1 << 16, /* past either, the tasks with the oldest calls are given up */
	MAX_OPEN_SIZE = 256 << 20,
	MAX_SHARING = 1024, /* sites at one address */
	FIRST_SWEEP = 1024,
	LARGEST_PROBE_COST = 20000, /* nanoseconds; a longer time between two stops says nothing of their cost */
};

struct stepped_task {
	struct lp_step_stack stack;
	LP_VECTOR(struct lp_stop) waiting; /* for the other hits of their address */
	struct lp_arena arena;
};

/* The first of an address's shared sites, and how many it has. */
struct sharing {
	size_t first, count;
};

/* Follows one spec. */
struct call_follower {
	struct lp_stack_owner owner;
	struct lp_stepper *stepper;
	struct lp_step_rule rule;
	const struct lp_event *entry, *lines, *end;
	const struct lp_expression *conditions[2]; /* the rule's and the reader's; each may be NULL */
	struct lp_map sharings;			   /* by link address */
	struct lp_map tasks;			   /* by epoch */
	size_t sweep_at;
};

struct lp_stepper {
	LP_VECTOR(struct call_follower *) followers;
	LP_VECTOR(struct lp_stepped_call *) finished;
	size_t taken;
	unsigned int gaps;
	uint64_t undecided;
	struct lp_map shortest_steps; /* of uint64_t, by frame */
	uint64_t shortest_step;
	struct lp_arena arena;
};

static uint64_t time_of_step(const struct lp_stepped_call *call, size_t index)
{
	return (index + 1 < call->steps.count ? call->steps.items[index + 1].time : call->duration) -
	       call->steps.items[index].time;
}

/* The quickest that a line has ever been stands for the cost of its probe. */
static void estimate_probe_cost(struct lp_stepper *stepper, struct lp_stepped_call *call)
{
	const struct lp_step *steps = call->steps.items;

	for (size_t i = 0; i < call->steps.count; i++) {
		uint64_t *shortest =
			lp_map_insert(&stepper->shortest_steps, &steps[i].frame, sizeof(steps[i].frame), NULL);
		uint64_t time = time_of_step(call, i);

		if (time && time < (*shortest ?: LARGEST_PROBE_COST))
			*shortest = time;
		if (time && time < (stepper->shortest_step ?: LARGEST_PROBE_COST))
			stepper->shortest_step = time;
	}
	for (size_t i = 0; i < call->steps.count; i++) {
		const uint64_t *shortest =
			lp_map_find(&stepper->shortest_steps, &steps[i].frame, sizeof(steps[i].frame));

		call->probe_cost += LP_MIN(time_of_step(call, i), *shortest ?: stepper->shortest_step);
	}
	if (call->steps.count)
		call->probe_cost += LP_MIN(steps[0].time, (uint64_t)LARGEST_PROBE_COST) +
				    call->probe_cost / call->steps.count * call->omitted;
	call->probe_cost = LP_MIN(call->probe_cost, call->duration);
}

static enum lp_call_verdict verdict_of(const struct lp_stop *stop)
{
	const struct lp_value *verdict = lp_value_member(&stop->fields, LP_VERDICT_FIELD);

	if (verdict && verdict->kind == LP_VALUE_UNAVAILABLE)
		return LP_CALL_UNDECIDED;
	return !verdict || verdict->unsigned_number ? LP_CALL_PASSES : LP_CALL_FAILS;
}

static void finish(struct lp_stack_owner *owner, struct lp_stepped_call *taken, const struct lp_stop *end)
{
	LP_SCOPED(lp_stepped_call) *call = taken;
	struct call_follower *follower = (struct call_follower *)owner;
	struct lp_stepper *stepper = follower->stepper;
	const struct lp_value *result = end ? lp_value_member(&end->fields, "retval") : NULL;
	enum lp_call_verdict verdict = end			  ? verdict_of(end)
				       : follower->rule.needs_end ? LP_CALL_UNDECIDED
								  : LP_CALL_PASSES;

	if (result) {
		struct lp_value copy = lp_value_copy(&call->head, result);

		call->result = lp_arena_copy(&call->head, &copy, sizeof(copy));
	}
	for (size_t i = 0; i < LP_COUNT(follower->conditions) && verdict != LP_CALL_FAILS; i++) {
		enum lp_call_verdict own =
			follower->conditions[i] ? lp_call_judge(call, follower->conditions[i]) : verdict;

		verdict = own == LP_CALL_PASSES ? verdict : own;
	}
	estimate_probe_cost(stepper, call);
	stepper->undecided += verdict == LP_CALL_UNDECIDED;
	if (verdict == LP_CALL_PASSES)
		LP_PUSH(&stepper->finished, LP_TAKE(call));
}

static void take_stop(struct call_follower *follower, struct stepped_task *task, const struct lp_stop *stop)
{
	enum lp_call_verdict verdict = stop->role == LP_STOP_ENTRY ? verdict_of(stop) : LP_CALL_FAILS;

	follower->stepper->undecided += verdict == LP_CALL_UNDECIDED;
	lp_step_stack_take(&task->stack, &follower->owner, stop, verdict == LP_CALL_PASSES);
}

static int by_rank(const void *first, const void *second)
{
	return LP_COMPARE(((const struct lp_stop *)first)->rank, ((const struct lp_stop *)second)->rank);
}

/* They all came of one trap, so they get the time of the first. */
static void take_waiting(struct call_follower *follower, struct stepped_task *task)
{
	uint64_t time = task->waiting.count ? task->waiting.items[0].time : 0;

	LP_SORT(&task->waiting, by_rank);
	LP_EACH(stop, &task->waiting) {
		stop->time = time;
		take_stop(follower, task, stop);
	}
	task->waiting.count = 0;
	lp_arena_reset(&task->arena);
}

/* The first site like the stop's whose hit has not come yet; or the count of the sites. */
static size_t rank_of(const struct call_follower *follower, const struct stepped_task *task,
		      const struct sharing *sharing, const struct lp_catalog_site *site)
{
	const struct lp_shared_site *sites = follower->rule.shared_sites.items + sharing->first;
	size_t rank = 0;

	while (rank < sharing->count &&
	       (sites[rank].kind != site->kind || sites[rank].line != site->frames.items[0].line ||
		sites[rank].inline_depth != site->frames.count || LP_ANY(stop, &task->waiting, stop->rank == rank)))
		rank++;
	return rank;
}

static void take_in_order(struct call_follower *follower, struct stepped_task *task, struct lp_stop stop)
{
	uint64_t address = stop.site->link_address;
	const struct sharing *sharing =
		stop.site->kind == LP_SITE_RETURN ? NULL : lp_map_find(&follower->sharings, &address, sizeof(address));
	const struct lp_stop *first = task->waiting.items;

	if (task->waiting.count &&
	    (!sharing || first->site->link_address != address || first->call.frame != stop.call.frame ||
	     rank_of(follower, task, sharing, stop.site) == sharing->count))
		take_waiting(follower, task);
	if (!sharing) {
		take_stop(follower, task, &stop);
		return;
	}
	stop.rank = rank_of(follower, task, sharing, stop.site);
	stop.fields = lp_value_copy(&task->arena, &stop.fields);
	stop.comm = lp_arena_strdup(&task->arena, stop.comm);
	LP_PUSH(&task->waiting, stop);
	if (task->waiting.count >= sharing->count)
		take_waiting(follower, task);
}

/* Gives up the oldest of the tasks for that reason, and forgets those that have nothing going on. */
static void sweep(struct call_follower *follower, size_t given_up, enum lp_call_end reason)
{
	LP_SCOPED(lp_map) tasks = follower->tasks;

	follower->tasks = LP_MAP_OF(struct stepped_task);
	for (size_t i = 0; i < tasks.values.count; i++) {
		struct stepped_task *task = tasks.values.items[i];

		if (i >= given_up && (task->stack.call_count || task->waiting.count)) {
			*(struct stepped_task *)lp_map_insert(&follower->tasks, lp_map_key(&tasks, task, NULL),
							      sizeof(uint64_t), NULL) = *task;
			continue;
		}
		take_waiting(follower, task);
		lp_step_stack_abandon(&task->stack, &follower->owner, reason);
		LP_RELEASE(&task->waiting);
		lp_arena_release(&task->arena);
	}
	follower->sweep_at = FIRST_SWEEP + 2 * follower->tasks.values.count;
}

static void follow(struct call_follower *follower, struct lp_hit *hit)
{
	const struct lp_event *event = hit->event;

	if ((event != follower->entry && event != follower->lines && event != follower->end) || !hit->site ||
	    !hit->site->frames.count || !hit->call.frame)
		return;
	while (follower->owner.open_calls > MAX_OPEN_CALLS || follower->owner.open_size > MAX_OPEN_SIZE)
		sweep(follower, follower->tasks.values.count / 2 + 1, LP_CALL_NO_ROOM);
	if (follower->tasks.values.count >= follower->sweep_at)
		sweep(follower, 0, LP_CALL_NO_RETURN);

	enum lp_stop_role role = event == follower->entry	   ? LP_STOP_ENTRY
				 : event == follower->end	   ? LP_STOP_END
				 : hit->site->kind == LP_SITE_LINE ? LP_STOP_LINE
								   : LP_STOP_CALLEE;

	take_in_order(follower, lp_map_insert(&follower->tasks, &hit->call.epoch, sizeof(hit->call.epoch), NULL),
		      (struct lp_stop){ role, hit->site, &lp_hit_location(hit)->frames[0], hit->call, hit->time,
					hit->pid, hit->tid, hit->comm, .fields = *lp_hit_fields(hit) });
}

void lp_stepper_feed(struct lp_stepper *stepper, struct lp_hit *hit)
{
	LP_EACH(follower, &stepper->followers) {
		if (!hit || hit->call.gaps > stepper->gaps)
			sweep(*follower, SIZE_MAX, hit ? LP_CALL_LOST_HITS : LP_CALL_NO_RETURN);
		if (hit)
			follow(*follower, hit);
	}
	if (hit)
		stepper->gaps = LP_MAX(stepper->gaps, hit->call.gaps);
}

struct lp_stepped_call *lp_stepper_next(struct lp_stepper *stepper)
{
	if (stepper->taken < stepper->finished.count)
		return stepper->finished.items[stepper->taken++];
	stepper->taken = stepper->finished.count = 0;
	return NULL;
}

uint64_t lp_stepper_undecided(const struct lp_stepper *stepper)
{
	return stepper->undecided;
}

static struct lp_error *add_condition(struct call_follower *follower, size_t index, const char *text)
{
	if (!text || !*text)
		return NULL;
	LP_TRY(lp_error_subject(
		lp_parse_condition(text, &(size_t){ 0 }, &follower->stepper->arena, &follower->conditions[index]),
		text));
	return lp_call_condition_check(follower->conditions[index], follower->entry);
}

static struct lp_error *start_follower(struct call_follower *follower, const struct lp_analysis *analysis,
				       struct lp_bytes section)
{
	struct lp_step_rule *rule = &follower->rule;

	if (!lp_step_rule_decode(section, rule))
		return lp_error_new(LP_CORRUPT, "the capture's description of its steps is damaged");
	follower->owner = (struct lp_stack_owner){ rule->depth, .finish = finish };
	LP_EACH(site, &rule->shared_sites) {
		struct sharing *sharing =
			lp_map_insert(&follower->sharings, &site->link_address, sizeof(uint64_t), NULL);

		sharing->first = sharing->count ? sharing->first : (size_t)(site - rule->shared_sites.items);
		sharing->count += sharing->count < MAX_SHARING;
	}
	LP_TRY(lp_analysis_find_event(analysis, rule->entry, &follower->entry));
	LP_TRY(lp_analysis_find_event(analysis, rule->lines, &follower->lines));
	if (*rule->end)
		LP_TRY(lp_analysis_find_event(analysis, rule->end, &follower->end));
	return add_condition(follower, 0, rule->condition);
}

static void call_follower_free(struct call_follower *follower)
{
	sweep(follower, SIZE_MAX, LP_CALL_NO_RETURN);
	LP_RELEASE(&follower->rule.shared_sites);
	lp_map_release(&follower->sharings);
	free(follower);
}
LP_DEFINE_SCOPED(call_follower)

struct lp_error *lp_stepper_new(const struct lp_analysis *analysis, struct lp_step_choice choice,
				struct lp_stepper **ret)
{
	const char *name = choice.name;
	LP_SCOPED(lp_stepper) *stepper = LP_NEW(struct lp_stepper);
	LP_SCOPED_FREE struct lp_sections sections = lp_analysis_sections(analysis, LP_STEPS_SECTION);
	const struct lp_event *wanted = NULL;

	stepper->shortest_steps = LP_MAP_OF(uint64_t);
	if (name && sections.count)
		LP_TRY(lp_analysis_find_event(analysis, name, &wanted));
	LP_EACH(section, &sections) {
		LP_SCOPED(call_follower) *follower = LP_NEW(struct call_follower);

		*follower = (struct call_follower){ .stepper = stepper,
						    .sharings = LP_MAP_OF(struct sharing),
						    .tasks = LP_MAP_OF(struct stepped_task),
						    .sweep_at = FIRST_SWEEP };
		LP_TRY(start_follower(follower, analysis, *section));
		/* Captures of one spec have one event, and so one follower. */
		if ((wanted && wanted != follower->entry) ||
		    LP_ANY(other, &stepper->followers, (*other)->entry == follower->entry))
			continue;
		LP_TRY(add_condition(follower, 1, choice.condition));
		follower->owner.depth = LP_MIN(follower->owner.depth, choice.depth);
		LP_PUSH(&stepper->followers, LP_TAKE(follower));
	}
	if (!stepper->followers.count)
		return lp_error_hint(
			lp_error_new(LP_NOT_FOUND, "the capture has no steps%s%s", name ? " of " : "", name ?: ""),
			"`lineprobe steps -o FILE` records them");
	*ret = LP_TAKE(stepper);
	return NULL;
}

void lp_stepper_free(struct lp_stepper *stepper)
{
	if (!stepper)
		return;
	LP_EACH(follower, &stepper->followers)
		call_follower_free(*follower);
	for (struct lp_stepped_call *call; (call = lp_stepper_next(stepper));)
		lp_stepped_call_free(call);
	LP_RELEASE(&stepper->followers);
	LP_RELEASE(&stepper->finished);
	lp_map_release(&stepper->shortest_steps);
	lp_arena_release(&stepper->arena);
	free(stepper);
}
