/* The history of every address space and of every thread's name. */
#include "timeline.h"

#include "internal/dwarf/ranges.h"

enum {
	PRUNE_AFTER_CHANGES = 1024,
	EXIT_GRACE = 1000000000, /* nanoseconds: a thread still runs, and is sampled, after its EXIT record */
};

/* These three start with the time from which they hold. */
struct tree {
	uint64_t since;
	struct lp_space_node *root;
};

struct version {
	uint64_t since, number;
};

struct name {
	uint64_t since;
	const char *comm;
};

struct process {
	LP_VECTOR(struct tree) trees;
	LP_VECTOR(struct version)
	versions;	  /* a fork or an exec starts one, and so does a mapping that covers another */
	uint64_t owner;	  /* see struct lp_space_edit */
	uint64_t born_at; /* by fork or exec */
	bool has_threads, has_live_threads; /* worked out while pruning */
};

struct thread {
	LP_VECTOR(struct name) names;
	int32_t pid;
	bool has_exited;
	uint64_t changed_at;
};

struct lp_timeline {
	const struct lp_capture_header *header;
	struct lp_symbolizer *symbolizer;
	struct lp_map comms;	 /* interned */
	struct lp_map processes; /* by space_key() */
	struct lp_map threads;	 /* by tid */
	uint64_t now, version_count, owner_count;
	size_t changes_since_prune;
};

struct lp_timeline *lp_timeline_new(const struct lp_capture_header *header, struct lp_symbolizer *symbolizer)
{
	struct lp_timeline *timeline = LP_NEW(struct lp_timeline);

	*timeline = (struct lp_timeline){ header, symbolizer, .processes = LP_MAP_OF(struct process),
					  .threads = LP_MAP_OF(struct thread) };
	return timeline;
}

static void release_process(struct process *process)
{
	LP_EACH(tree, &process->trees)
		lp_space_drop(tree->root);
	LP_RELEASE(&process->trees);
	LP_RELEASE(&process->versions);
}

void lp_timeline_free(struct lp_timeline *timeline)
{
	if (!timeline)
		return;
	LP_EACH(process, &timeline->processes.values)
		release_process(*process);
	LP_EACH_VALUE(struct thread, thread, &timeline->threads)
		LP_RELEASE(&thread->names);
	lp_map_release(&timeline->processes);
	lp_map_release(&timeline->threads);
	lp_map_release(&timeline->comms);
	free(timeline);
}

static uint64_t space_key(int32_t pid, uint8_t cpu_mode)
{
	if (cpu_mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
		cpu_mode = PERF_RECORD_MISC_USER;
	return (uint64_t)cpu_mode << 32 | (cpu_mode == PERF_RECORD_MISC_KERNEL ? 0 : (uint32_t)pid);
}

static struct process *find_process(const struct lp_timeline *timeline, int32_t pid, uint8_t cpu_mode)
{
	uint64_t key = space_key(pid, cpu_mode);

	return lp_map_find(&timeline->processes, &key, sizeof(key));
}

static struct process *need_process(struct lp_timeline *timeline, int32_t pid, uint8_t cpu_mode)
{
	uint64_t key = space_key(pid, cpu_mode);

	return lp_map_insert(&timeline->processes, &key, sizeof(key), NULL);
}

static struct lp_space_node *latest_root(const struct process *process)
{
	return process && process->trees.count ? process->trees.items[process->trees.count - 1].root : NULL;
}

/* It takes the reference. A tree that lasted no time at all gives way. */
static void start_tree(struct lp_timeline *timeline, struct process *process, struct lp_space_node *root)
{
	if (process->trees.count && process->trees.items[process->trees.count - 1].since == timeline->now)
		lp_space_drop(process->trees.items[--process->trees.count].root);
	LP_PUSH(&process->trees, { timeline->now, root });
}

static void start_version(struct lp_timeline *timeline, struct process *process)
{
	LP_PUSH(&process->versions, { timeline->now, ++timeline->version_count });
}

static struct lp_mapping mapping_of(const struct lp_timeline *timeline, const struct lp_change *change)
{
	if (change->kind == LP_CHANGE_UNMAP)
		return (struct lp_mapping){ .runtime_start = change->runtime_start,
					    .runtime_end = change->runtime_start + change->size };
	return lp_symbolizer_map(timeline->symbolizer, timeline->header, change);
}

static void apply_map(struct lp_timeline *timeline, const struct lp_change *change)
{
	struct lp_mapping mapping = mapping_of(timeline, change);

	if (mapping.runtime_start >= mapping.runtime_end)
		return;
	struct process *process = need_process(timeline, change->pid, change->cpu_mode);
	struct lp_space_edit edit = { .time = timeline->now, .owner = process->owner };
	struct lp_space_node *root = lp_space_map(latest_root(process), &mapping, &edit);

	if (root != latest_root(process))
		start_tree(timeline, process, root);
	if (edit.may_cover || !process->versions.count)
		start_version(timeline, process);
}

static void start_process(struct lp_timeline *timeline, int32_t pid, struct lp_space_node *root)
{
	struct process *process = need_process(timeline, pid, PERF_RECORD_MISC_USER);

	process->born_at = timeline->now;
	process->owner = ++timeline->owner_count;
	start_tree(timeline, process, root);
	start_version(timeline, process);
}

static struct thread *note_thread(struct lp_timeline *timeline, const struct lp_change *change)
{
	struct thread *thread = lp_map_insert(&timeline->threads, &change->tid, sizeof(change->tid), NULL);

	thread->pid = change->pid;
	thread->has_exited = change->kind == LP_CHANGE_EXIT;
	thread->changed_at = timeline->now;
	return thread;
}

static void name_thread(struct lp_timeline *timeline, const struct lp_change *change, const char *comm)
{
	struct thread *thread = note_thread(timeline, change);

	LP_PUSH(&thread->names, { timeline->now, comm });
}

static void apply_fork(struct lp_timeline *timeline, const struct lp_change *change)
{
	struct process *parent = find_process(timeline, change->parent_pid, PERF_RECORD_MISC_USER);

	name_thread(timeline, change, lp_timeline_comm(timeline, change->parent_tid, timeline->now));
	if (change->tid != change->pid || change->pid == change->parent_pid || !change->inherits_maps)
		return;
	start_process(timeline, change->pid, lp_space_share(latest_root(parent)));
	if (parent)
		parent->owner = ++timeline->owner_count;
}

void lp_timeline_apply(struct lp_timeline *timeline, const struct lp_change *change)
{
	timeline->now = LP_MAX(timeline->now, change->time);
	timeline->changes_since_prune++;
	switch (change->kind) {
	case LP_CHANGE_MAP:
	case LP_CHANGE_UNMAP:
		apply_map(timeline, change);
		break;
	case LP_CHANGE_COMM:
		name_thread(timeline, change, lp_map_intern(&timeline->comms, change->name));
		if (change->is_exec)
			start_process(timeline, change->pid, NULL);
		break;
	case LP_CHANGE_FORK:
		apply_fork(timeline, change);
		break;
	case LP_CHANGE_EXIT:
		note_thread(timeline, change);
		break;
	}
}

struct lp_space lp_timeline_space(const struct lp_timeline *timeline, int32_t pid, uint8_t cpu_mode, uint64_t time)
{
	/* A guest that was given by its files alone, as with --guestkallsyms, is recorded under pid 0. */
	const struct process *process = find_process(timeline, pid, cpu_mode);

	if (!process && cpu_mode == PERF_RECORD_MISC_GUEST_KERNEL)
		process = find_process(timeline, 0, cpu_mode);
	size_t begun = process ? LP_COUNT_BEGUN(&process->versions, time) : 0;

	if (!begun)
		return (struct lp_space){ .time = time };
	return (struct lp_space){ process->trees.items[LP_COUNT_BEGUN(&process->trees, time) - 1].root, time,
				  process->versions.items[begun - 1].number };
}

const char *lp_timeline_comm(const struct lp_timeline *timeline, int32_t tid, uint64_t time)
{
	const struct thread *thread = lp_map_find(&timeline->threads, &tid, sizeof(tid));
	size_t begun = thread ? LP_COUNT_BEGUN(&thread->names, time) : 0;

	return begun ? thread->names.items[begun - 1].comm : NULL;
}

#define DROP_FIRST(history, dropped)                            \
	memmove((history)->items, (history)->items + (dropped), \
		((history)->count -= (dropped)) * sizeof(*(history)->items))

/* A thread that calls exec takes over its leader's tid, and its own ends without an EXIT record. */
static bool is_gone(const struct thread *thread, int32_t tid, const struct process *process, uint64_t time)
{
	uint64_t long_ago = time - LP_MIN(time, (uint64_t)EXIT_GRACE);

	if (thread->has_exited)
		return thread->changed_at < long_ago;
	return process && tid != thread->pid && thread->changed_at < process->born_at && process->born_at < long_ago;
}

static void prune_threads(struct lp_timeline *timeline, uint64_t time)
{
	struct lp_map kept = LP_MAP_OF(struct thread);

	LP_EACH_VALUE(struct thread, thread, &timeline->threads) {
		const int32_t *tid = lp_map_key(&timeline->threads, thread, NULL);
		struct process *process = find_process(timeline, thread->pid, PERF_RECORD_MISC_USER);
		size_t begun = LP_COUNT_BEGUN(&thread->names, time);

		if (process)
			process->has_threads = true;
		if (is_gone(thread, *tid, process, time)) {
			LP_RELEASE(&thread->names);
			continue;
		}
		if (process)
			process->has_live_threads = true;
		if (begun > 1)
			DROP_FIRST(&thread->names, begun - 1);
		*(struct thread *)lp_map_insert(&kept, tid, sizeof(*tid), NULL) = *thread;
	}
	lp_map_release(&timeline->threads);
	timeline->threads = kept;
}

static void prune_processes(struct lp_timeline *timeline, uint64_t time)
{
	struct lp_map kept = LP_MAP_OF(struct process);

	LP_EACH_VALUE(struct process, process, &timeline->processes) {
		size_t begun = LP_COUNT_BEGUN(&process->trees, time),
		       versions_begun = LP_COUNT_BEGUN(&process->versions, time);

		if (process->has_threads && !process->has_live_threads) {
			release_process(process);
			continue;
		}
		for (size_t i = 0; i + 1 < begun; i++)
			lp_space_drop(process->trees.items[i].root);
		if (begun > 1)
			DROP_FIRST(&process->trees, begun - 1);
		if (versions_begun > 1)
			DROP_FIRST(&process->versions, versions_begun - 1);
		process->has_threads = process->has_live_threads = false;
		*(struct process *)lp_map_insert(&kept, lp_map_key(&timeline->processes, process, NULL),
						 sizeof(uint64_t), NULL) = *process;
	}
	lp_map_release(&timeline->processes);
	timeline->processes = kept;
}

/* A server may give each of its threads a new name. */
static void prune_comms(struct lp_timeline *timeline)
{
	struct lp_map kept = { 0 };

	LP_EACH_VALUE(struct thread, thread, &timeline->threads)
		LP_EACH(name, &thread->names)
			name->comm = name->comm ? lp_map_intern(&kept, name->comm) : NULL;
	lp_map_release(&timeline->comms);
	timeline->comms = kept;
}

void lp_timeline_prune(struct lp_timeline *timeline, uint64_t time)
{
	/* A pass costs as much as there are threads, so it waits until changes have paid for it. */
	if (timeline->changes_since_prune < LP_MAX((size_t)PRUNE_AFTER_CHANGES, timeline->threads.values.count / 4))
		return;
	timeline->changes_since_prune = 0;
	prune_threads(timeline, time);
	prune_processes(timeline, time);
	prune_comms(timeline);
}
