/* A hit's last branches as the start of its call graph. */
#include "branch_history.h"

enum { MAX_LOOP_LENGTH = 64, MAX_CALL_SIZE = 8 };

void lp_branch_totals_add(struct lp_branch_totals *sum, const struct lp_branch_totals *more)
{
	sum->taken += more->taken;
	sum->mispredicted += more->mispredicted;
	sum->cycles += more->cycles;
	sum->loops += more->loops;
	sum->iterations += more->iterations;
	sum->loop_cycles += more->loop_cycles;
}

static bool same_branches(const struct lp_branch *a, const struct lp_branch *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a[i].raw.runtime_from != b[i].raw.runtime_from || a[i].raw.runtime_to != b[i].raw.runtime_to)
			return false;
	return true;
}

struct loop {
	size_t length, iterations;
};

/* The shortest run of branches that repeats from here on; failing that, one branch once. */
static struct loop loop_at(const struct lp_branch *first, size_t count)
{
	for (size_t length = 1; length <= LP_MIN(count / 2, (size_t)MAX_LOOP_LENGTH); length++) {
		size_t iterations = 1;

		while ((iterations + 1) * length <= count && same_branches(first, first + iterations * length, length))
			iterations++;
		if (iterations > 1)
			return (struct loop){ length, iterations };
	}
	return (struct loop){ 1, 1 };
}

static void add_loop(struct lp_branch_history *history, const struct lp_branch *first, struct loop loop)
{
	size_t start = history->branches.count;

	for (size_t i = 0; i < loop.length; i++) {
		LP_PUSH(&history->locations, first[i].to);
		LP_PUSH(&history->locations, first[i].from);
		LP_PUSH(&history->branches, { 0 });
	}
	struct lp_branch_totals *totals = &history->branches.items[start];

	for (size_t i = 0; i < loop.length * loop.iterations; i++) {
		totals[i % loop.length].taken++;
		totals[i % loop.length].mispredicted += first[i].raw.mispredicted;
		totals[i % loop.length].cycles += first[i].raw.cycles;
		if (loop.iterations > 1)
			totals->loop_cycles += first[i].raw.cycles;
	}
	if (loop.iterations > 1) {
		totals->loops = 1;
		totals->iterations = loop.iterations;
	}
}

/* The first of the stack's callers whose call is not among the branches already. */
static size_t first_older_caller(struct lp_branches branches, struct lp_stack stack)
{
	size_t caller = 1;

	for (size_t i = 0; i < branches.count && caller < stack.count; i++) {
		uint64_t size = stack.entries[caller].runtime_address - branches.items[i].raw.runtime_from;

		caller += size > 0 && size <= MAX_CALL_SIZE;
	}
	return caller;
}

void lp_branch_history_read(struct lp_branch_history *history, struct lp_branches branches, struct lp_stack stack)
{
	history->locations.count = history->branches.count = 0;

	/* Hardware that has not seen enough branches yet leaves the oldest entries zero. */
	while (branches.count && !branches.items[branches.count - 1].raw.runtime_from &&
	       !branches.items[branches.count - 1].raw.runtime_to)
		branches.count--;
	for (size_t at = 0; at < branches.count;) {
		struct loop loop = loop_at(branches.items + at, branches.count - at);

		add_loop(history, branches.items + at, loop);
		at += loop.length * loop.iterations;
	}
	for (size_t i = branches.count ? first_older_caller(branches, stack) : 0; i < stack.count; i++)
		LP_PUSH(&history->locations, stack.entries[i].location);
}

void lp_branch_history_release(struct lp_branch_history *history)
{
	LP_RELEASE(&history->locations);
	LP_RELEASE(&history->branches);
}
