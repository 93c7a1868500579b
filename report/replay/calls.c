/*
 * Calls are told apart by their frames and not by nesting, so longjmp, exceptions, signal stacks and coroutines need no
 * special care: a new call simply replaces the old.
 */
#include "internal/report/calls.h"

#include "../unwind/unwinder.h"
#include "internal/base/map.h"
#include "internal/dwarf/recipe.h"

/* What has ended is swept out whenever the rest has doubled. Past the most, live calls go too. */
enum { FIRST_SWEEP = 4096, MAX_ENTRIES = 1 << 17 };

struct task_id {
	int64_t owner;	    /* a thread, or a goroutine's process */
	uint64_t goroutine; /* 0 for a thread */
};

struct task {
	struct task_id id;
	uint64_t epoch; /* 0 once it has ended */
	int32_t cpu;
	struct lp_pending_returns returns;
};

/* A raised guard is kept as an entry of pair 0. */
struct entry_key {
	const struct lp_catalog_probe *probe;
	uint64_t pair, epoch, frame;
};

struct call_entry {
	struct task_id task;
	struct lp_text arguments; /* of the helper hit; empty once the call has returned */
	bool is_jumping;	  /* of a tail call: it has not come to its callee yet */
};

struct lp_calls {
	struct lp_map tasks, entries;
	struct task *current;
	uint64_t last_epoch, last_loss; /* the epochs up to last_loss are over */
	unsigned int gaps, open_gaps;
	bool has_losses, marks_gaps, has_goroutines;
	size_t sweep_at;
	struct lp_arena scratch;
};

struct lp_calls *lp_calls_new(size_t stream_index)
{
	struct lp_calls *calls = LP_NEW(struct lp_calls);

	*calls = (struct lp_calls){ LP_MAP_OF(struct task), LP_MAP_OF(struct call_entry),
				    .last_epoch = (uint64_t)stream_index << 48, .sweep_at = FIRST_SWEEP };
	return calls;
}

static void sweep(struct lp_calls *calls)
{
	LP_SCOPED(lp_map) tasks = calls->tasks, entries = calls->entries;

	calls->tasks = LP_MAP_OF(struct task);
	calls->entries = LP_MAP_OF(struct call_entry);
	calls->current = NULL;
	LP_EACH_VALUE(struct task, task, &tasks) {
		if (task->epoch > calls->last_loss)
			*(struct task *)lp_map_insert(&calls->tasks, &task->id, sizeof(task->id), NULL) = *task;
		else
			LP_RELEASE(&task->returns);
	}
	LP_EACH_VALUE(struct call_entry, entry, &entries) {
		const struct entry_key *key = lp_map_key(&entries, entry, NULL);
		const struct task *task = lp_map_find(&calls->tasks, &entry->task, sizeof(entry->task));

		if (entry->arguments.size && task && task->epoch == key->epoch &&
		    calls->entries.values.count < MAX_ENTRIES)
			*(struct call_entry *)lp_map_insert(&calls->entries, key, sizeof(*key), NULL) = *entry;
		else
			lp_text_release(&entry->arguments);
	}
	calls->sweep_at = FIRST_SWEEP + 2 * (calls->tasks.values.count + calls->entries.values.count);
}

static void end_every_epoch(struct lp_calls *calls)
{
	calls->last_loss = calls->last_epoch;
	calls->gaps++;
}

void lp_calls_free(struct lp_calls *calls)
{
	if (!calls)
		return;
	end_every_epoch(calls);
	sweep(calls);
	lp_arena_release(&calls->scratch);
	free(calls);
}

void lp_calls_expect_loss(struct lp_calls *calls, const struct lp_loss *loss)
{
	calls->has_losses |= loss->count || !loss->is_exact;
	calls->marks_gaps |= loss->gap_step != 0;
}

void lp_calls_take_loss(struct lp_calls *calls, const struct lp_loss *loss)
{
	if (loss->is_exact) /* these sum up at the end, and say nothing of when */
		return;
	lp_calls_expect_loss(calls, loss);
	if (calls->open_gaps || loss->gap_step > 0)
		calls->open_gaps += loss->gap_step;
	end_every_epoch(calls);
}

void lp_calls_end_thread(struct lp_calls *calls, int32_t tid)
{
	struct task *thread = lp_map_find(&calls->tasks, &(struct task_id){ tid, 0 }, sizeof(struct task_id));

	if (thread)
		thread->epoch = 0;
	for (size_t i = 0; calls->has_goroutines && i < calls->tasks.values.count; i++) {
		struct task *task = calls->tasks.values.items[i];

		if (task->id.owner == tid)
			task->epoch = 0;
	}
}

void lp_calls_take_record(struct lp_calls *calls, const struct lp_parser *parser, const struct lp_record *record)
{
	struct lp_change change;
	struct lp_loss loss;

	if (lp_parse_loss(parser, record, &loss))
		lp_calls_take_loss(calls, &loss);
	else if (lp_parse_change(parser, record, &change) && (change.kind == LP_CHANGE_EXIT || change.is_exec))
		lp_calls_end_thread(calls, change.tid);
}

static struct task *follow_task(struct lp_calls *calls, const struct lp_origin *origin, uint64_t goroutine)
{
	/* Each CPU has an idle thread of its own, and all have the id 0. */
	struct task_id id = { goroutine ? origin->pid : origin->tid ?: -2 - (int64_t)origin->cpu, goroutine };

	if (calls->tasks.values.count + calls->entries.values.count >= calls->sweep_at)
		sweep(calls);
	if (!calls->current || memcmp(&calls->current->id, &id, sizeof(id)) != 0)
		calls->current = lp_map_insert(&calls->tasks, &id, sizeof(id), NULL);
	if (calls->open_gaps)
		end_every_epoch(calls);
	struct task *task = calls->current;

	if (task->epoch <= calls->last_loss || (task->cpu != origin->cpu && calls->has_losses && !calls->marks_gaps)) {
		task->epoch = ++calls->last_epoch;
		task->returns.count = 0;
	}
	task->id = id;
	task->cpu = origin->cpu;
	calls->has_goroutines |= goroutine != 0;
	return task;
}

static void enter(struct lp_calls *calls, const struct entry_key *key, const struct lp_raw_hit *hit)
{
	struct call_entry *entry = lp_map_insert(&calls->entries, key, sizeof(*key), NULL);

	entry->task = calls->current->id;
	lp_raw_hit_keep_arguments(hit, &entry->arguments);
}

/* True if the hit is spurious, or only serves the guard. */
static bool follow_guard(struct lp_calls *calls, const struct entry_key *key, enum lp_guard_role role,
			 const struct lp_raw_hit *hit)
{
	struct call_entry *raised = lp_map_find(&calls->entries, key, sizeof(*key));

	if (role == LP_GUARD_RAISE)
		enter(calls, key, hit);
	else if (role == LP_GUARD_LIFT && raised)
		raised->arguments.size = 0;
	return role != LP_GUARD_CHECK || (raised && raised->arguments.size);
}

/* True if the hit is not the end of a call that was followed. An entry is kept for as long as such a call lasts. */
static bool follow_tail_call(struct lp_calls *calls, struct entry_key key, const struct lp_recipes *recipes,
			     const struct lp_raw_hit *hit)
{
	enum lp_guard_role role = recipes->guard_role;

	key.pair = (uint64_t)(recipes->tail_chain + 1) << 32;
	if (role == LP_GUARD_LEAVE)
		enter(calls, &key, hit);

	struct call_entry *followed = lp_map_find(&calls->entries, &key, sizeof(key));

	if (!followed || !followed->arguments.size)
		return true;
	/* A callee that is entered with no jump just before is in a new call: an exception ended the old one. */
	if (role == LP_GUARD_STAY || role == LP_GUARD_TAIL_EXIT || (role == LP_GUARD_ARRIVE && !followed->is_jumping))
		followed->arguments.size = 0;
	followed->is_jumping = role == LP_GUARD_LEAVE || role == LP_GUARD_PASS_ON;
	return role != LP_GUARD_TAIL_EXIT;
}

static void pair(struct lp_calls *calls, const struct lp_call *call, const struct lp_catalog_site *site,
		 struct lp_raw_hit *hit)
{
	struct entry_key key = { hit->event->probe, 0, call->epoch, call->frame };

	if (site->recipes->guard_role >= LP_GUARD_LEAVE)
		hit->is_spurious = follow_tail_call(calls, key, site->recipes, hit);
	else
		hit->is_spurious =
			site->recipes->guard_role && follow_guard(calls, &key, site->recipes->guard_role, hit);
	key.pair = site->recipes->pair;
	if (hit->is_spurious || !key.pair)
		return;
	if (hit->event->is_helper) {
		enter(calls, &key, hit);
		return;
	}
	struct call_entry *entry = lp_map_find(&calls->entries, &key, sizeof(key));

	if (!entry)
		return;
	hit->entry = lp_text_view(&entry->arguments);
	if (lp_site_kind_is_return(site->kind))
		entry->arguments.size = 0; /* its bytes stay until the next sample */
}

struct lp_call lp_calls_take_sample(struct lp_calls *calls, const struct lp_origin *origin, struct lp_raw_hit *hit)
{
	const struct lp_catalog_site *site = hit ? lp_raw_hit_site(hit) : NULL;
	struct lp_call call = { 0 };

	if (site) {
		lp_arena_reset(&calls->scratch);
		call.frame = lp_raw_hit_number(hit, site->recipes->frame, &calls->scratch);
		call.goroutine = lp_raw_hit_number(hit, site->recipes->goroutine, &calls->scratch);
	}
	/* Where a Go site does not fetch its goroutine, the process is the task, and frames tell the rest. */
	call.epoch = follow_task(calls, origin, call.goroutine ?: site && site->recipes->pairs_across_threads)->epoch;
	call.gaps = calls->gaps;
	if (call.frame)
		pair(calls, &call, site, hit);
	return call;
}

struct lp_pending_returns *lp_calls_pending_returns(struct lp_calls *calls)
{
	return &calls->current->returns;
}
