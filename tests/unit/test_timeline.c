/* The timeline, against a plain replay that keeps every page of every process. */
#include "unit.h"

#include "../../report/replay/timeline.h"

#include <malloc.h>
#include <stdio.h>

enum { PAGE = 4096, PAGES = 48, BASE = 0x10000, PROCESSES = 6, THREADS = 2, KERNEL = PROCESSES, SECOND = 1000000000 };

struct page {
	int file; /* 0 where nothing is mapped */
	uint64_t offset;
};

struct replayed_thread {
	int name; /* 0 for none */
	bool is_alive;
};

struct replay {
	struct page pages[PROCESSES + 1][PAGES];
	struct replayed_thread threads[PROCESSES][THREADS];
	uint64_t time;
};

struct rig {
	struct lp_capture_header header;
	struct lp_symbolizer *symbolizer;
	struct lp_timeline *timeline;
};

static void rig_open(struct rig *rig)
{
	*rig = (struct rig){ 0 };
	assert_ok(lp_symbolizer_new(&(struct lp_symbol_options){ 0 }, NULL, &rig->symbolizer));
	rig->timeline = lp_timeline_new(&rig->header, rig->symbolizer);
}

static void rig_release(struct rig *rig)
{
	lp_timeline_free(rig->timeline);
	lp_symbolizer_free(rig->symbolizer);
}
LP_DEFINE_SCOPED_VALUE(rig)

static int32_t tid_of(size_t process, size_t thread)
{
	return (int32_t)(100 + 10 * process + thread);
}

static void random_map(struct replay *replay, uint64_t *seed, size_t space, struct lp_change *change, char *name)
{
	size_t first = next_random(seed) % PAGES, count = 1 + next_random(seed) % LP_MIN(PAGES - first, (size_t)12);
	int file = 1 + (int)(next_random(seed) % 20);

	change->kind = LP_CHANGE_MAP;
	change->runtime_start = BASE + first * PAGE;
	change->size = count * PAGE;
	change->file_offset = next_random(seed) % 16 * PAGE;
	if (space == KERNEL) {
		change->cpu_mode = PERF_RECORD_MISC_KERNEL;
		change->is_symbol = true;
		change->file_offset = 0;
		if (next_random(seed) % 3 == 0) {
			change->kind = LP_CHANGE_UNMAP;
			file = 0;
		}
	}
	sprintf(name, "/lib/%d", file);
	for (size_t i = 0; i < count; i++)
		replay->pages[space][first + i] = (struct page){ file, change->file_offset + i * PAGE };
}

/* Into a new process if the child has no thread left, and else into a new thread. */
static void random_fork(struct replay *replay, size_t parent, size_t child, struct lp_change *change)
{
	bool is_process = !replay->threads[child][0].is_alive && !replay->threads[child][1].is_alive;

	parent = is_process ? parent : child;
	size_t forking = !replay->threads[parent][0].is_alive;

	change->kind = LP_CHANGE_FORK;
	change->inherits_maps = true;
	change->pid = tid_of(child, 0);
	change->tid = tid_of(child, !is_process);
	change->parent_pid = tid_of(parent, 0);
	change->parent_tid = tid_of(parent, forking);
	replay->threads[child][!is_process] = replay->threads[parent][forking];
	memmove(replay->pages[child], replay->pages[parent], sizeof(replay->pages[child]));
}

static void random_change(struct replay *replay, uint64_t *seed, struct lp_timeline *timeline)
{
	size_t process, thread, action = next_random(seed) % 16;
	char name[32];

	do {
		process = next_random(seed) % PROCESSES;
		thread = next_random(seed) % THREADS;
	} while (!replay->threads[process][thread].is_alive);
	struct lp_change change = { .time = replay->time,
				    .pid = tid_of(process, 0),
				    .tid = tid_of(process, thread),
				    .cpu_mode = PERF_RECORD_MISC_USER,
				    .name = name };

	if (action < 9) {
		random_map(replay, seed, action ? process : KERNEL, &change, name);
	} else if (action < 12) {
		random_fork(replay, process, next_random(seed) % PROCESSES, &change);
	} else if (action < 14 && (process || thread)) {
		change.kind = LP_CHANGE_EXIT;
		replay->threads[process][thread].is_alive = false;
	} else {
		change.kind = LP_CHANGE_COMM;
		change.is_exec = action == 14;
		if (change.is_exec) { /* whichever thread calls exec goes on as the leader */
			change.tid = change.pid;
			thread = 0;
			replay->threads[process][1].is_alive = false;
			memset(replay->pages[process], 0, sizeof(replay->pages[process]));
		}
		replay->threads[process][thread] = (struct replayed_thread){ 1 + (int)(next_random(seed) % 50), true };
		sprintf(name, "%d", replay->threads[process][thread].name);
	}
	lp_timeline_apply(timeline, &change);
}

static void check_space(const struct page *pages, struct lp_space space, uint64_t *seed)
{
	for (size_t i = 0; i < PAGES; i++) {
		uint64_t within = (uint64_t[]){ 0, PAGE - 1, 77 }[next_random(seed) % 3],
			 address = BASE + i * PAGE + within;
		const struct lp_mapping *mapping = lp_space_find(&space, address);

		assert_int_equal(mapping ? strtol(mapping->dso->path + strlen("/lib/"), NULL, 10) : 0, pages[i].file);
		if (mapping)
			assert_int_equal(mapping->offset + address - mapping->runtime_start, pages[i].offset + within);
	}
}

static void check(const struct replay *replay, const struct lp_timeline *timeline, uint64_t time, uint64_t *seed)
{
	check_space(replay->pages[KERNEL], lp_timeline_space(timeline, 1, PERF_RECORD_MISC_KERNEL, time), seed);
	for (size_t process = 0; process < PROCESSES; process++) {
		for (size_t thread = 0; thread < THREADS; thread++) {
			if (!replay->threads[process][thread].is_alive)
				continue;
			const char *comm = lp_timeline_comm(timeline, tid_of(process, thread), time);

			assert_int_equal(comm ? strtol(comm, NULL, 10) : 0, replay->threads[process][thread].name);
			check_space(replay->pages[process],
				    lp_timeline_space(timeline, tid_of(process, 0), PERF_RECORD_MISC_USER, time), seed);
		}
	}
}

/* One to three changes at one time. */
static void step(struct replay *replay, uint64_t *seed, struct lp_timeline *timeline)
{
	replay->time += 2 + next_random(seed) % (SECOND / 4);
	for (size_t left = 1 + next_random(seed) % 3; left; left--)
		random_change(replay, seed, timeline);
}

static void a_finished_timeline_answers_for_every_time(void **state)
{
	enum { STEPS = 300 };
	LP_SCOPED_FREE struct replay *past = lp_alloc(STEPS, sizeof(*past));

	for (uint64_t round = 1; round <= 40; round++) {
		struct replay replay = { .threads[0][0].is_alive = true };
		LP_SCOPED(rig) rig;
		uint64_t seed = round;

		rig_open(&rig);
		for (size_t i = 0; i < STEPS; i++) {
			step(&replay, &seed, rig.timeline);
			past[i] = replay;
		}
		for (size_t i = 0; i < STEPS; i++) {
			check(&past[i], rig.timeline, past[i].time, &seed);
			check(&past[i], rig.timeline, i + 1 < STEPS ? past[i + 1].time - 1 : UINT64_MAX, &seed);
		}
	}
}

static void pruning_keeps_what_later_times_need(void **state)
{
	enum { LAG = 5 };
	struct replay replay = { .threads[0][0].is_alive = true }, recent[LAG] = { 0 };
	LP_SCOPED(rig) rig;
	uint64_t seed = 7;

	rig_open(&rig);
	for (size_t i = 0; i < 20000; i++) {
		const struct replay *oldest = &recent[i % LAG];

		lp_timeline_prune(rig.timeline, oldest->time);
		check(oldest, rig.timeline, oldest->time, &seed);
		step(&replay, &seed, rig.timeline);
		recent[i % LAG] = replay;
	}
}

static void pruning_forgets_processes_that_are_gone(void **state)
{
	LP_SCOPED(rig) rig;
	uint64_t time = 0;

	rig_open(&rig);
	for (int32_t pid = 1; pid <= 2000; pid++) {
		struct lp_change change = {
			LP_CHANGE_COMM, time += SECOND, pid, pid, PERF_RECORD_MISC_USER, "short", .runtime_start = BASE,
			.size = PAGE,	.is_exec = true
		};

		lp_timeline_apply(rig.timeline, &change);
		change.kind = LP_CHANGE_MAP;
		lp_timeline_apply(rig.timeline, &change);
		change.kind = LP_CHANGE_EXIT;
		if (pid != 2)
			lp_timeline_apply(rig.timeline, &change);
		lp_timeline_prune(rig.timeline, time);
	}
	assert_null(lp_timeline_comm(rig.timeline, 1, time));
	assert_null(lp_timeline_space(rig.timeline, 1, PERF_RECORD_MISC_USER, time).root);
	assert_non_null(lp_timeline_space(rig.timeline, 2, PERF_RECORD_MISC_USER, time).root);
	assert_string_equal(lp_timeline_comm(rig.timeline, 2000, time), "short");
}

static size_t bytes_in_use(void)
{
	return mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void a_pruned_timeline_does_not_grow_with_new_names_and_maps(void **state)
{
	enum { ROUNDS = 40000, SLACK = 300000 };
	LP_SCOPED(rig) rig;
	size_t early = 0;
	uint64_t seed = 1;
	char name[32];

	rig_open(&rig);
	for (uint64_t i = 1; i <= ROUNDS; i++) {
		struct lp_change change = { LP_CHANGE_COMM,
					    i * SECOND,
					    1,
					    1,
					    PERF_RECORD_MISC_USER,
					    name,
					    .runtime_start = BASE + next_random(&seed) % 256 * PAGE,
					    .size = 3 * PAGE };

		sprintf(name, "worker %d", (int)i);
		lp_timeline_apply(rig.timeline, &change);
		change.kind = LP_CHANGE_MAP;
		change.name = "/lib/plugin";
		lp_timeline_apply(rig.timeline, &change);
		lp_timeline_prune(rig.timeline, change.time);
		assert_string_equal(lp_timeline_comm(rig.timeline, 1, change.time), name);
		early = i == ROUNDS / 10 ? bytes_in_use() : early;
	}
	assert_in_range(bytes_in_use(), 0, early + SLACK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_finished_timeline_answers_for_every_time),
		cmocka_unit_test(pruning_keeps_what_later_times_need),
		cmocka_unit_test(pruning_forgets_processes_that_are_gone),
		cmocka_unit_test(a_pruned_timeline_does_not_grow_with_new_names_and_maps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
