/* Charges a run for its traps, and lifts its probes while it is in debt. */
#include "budget.h"

#include "placement.h"

#include "internal/base/system.h"
#include "internal/tracefs/kernel.h"
#include "internal/tracefs/probe_cost.h"

#include <math.h>
#include <signal.h>

enum {
	SAVINGS_NS = 1000000000, /* the credit of this much time can be saved up for a burst */
	MOST_BETWEEN_LOOKS_NS = 100000000,
	TURN_NS = 500000000,
	LOOKING_PART = 25, /* looking takes no more than this part of our time */
	CROWDING_WINDOW_NS = 50000000,
	BUSY_TURN_NS = 200000,	    /* a thread that keeps a CPU for less is one that sleeps, and waits only to wake */
	UNMEASURED_COST_NS = 50000, /* above any machine's, so that the cost is measured before it matters */
	USUAL_COST_NS = 5000,	    /* where it cannot be */
	DUMPED_BYTES_PER_NS = 10,
};

static double savings_limit(const struct lp_run *run)
{
	return run->session->options.budget * SAVINGS_NS;
}

struct traps {
	uint64_t of_kind[LP_TRAP_KINDS];
	uint64_t dumped_bytes;
	bool has_kprobes;
};

/* A kprobe costs no more than an emulated uprobe, and so does the second trap of a return probe. */
static void add_new_traps(struct lp_run *run, enum lp_probe_kind kind, struct traps *traps)
{
	LP_SCOPED(lp_map) profile = { 0 };

	if (!LP_ANY(it, &run->session->triggers, !(*it)->is_removed && (*it)->is_kprobe == (kind == LP_KPROBE)))
		return;
	/* Another session's closing holds up the reading for tens of milliseconds, and our rings must not wait for
	 * that. */
	pthread_mutex_unlock(&run->lock);
	lp_probe_profile_read(run->session->tracefs, kind, &profile); /* a part will do, since the counts only grow */
	pthread_mutex_lock(&run->lock);
	LP_EACH(it, &run->session->triggers) {
		struct lp_trigger *trigger = *it;
		uint64_t total = lp_probe_profile_of(&profile, trigger->name).traps;
		uint64_t count = total - LP_MIN(total, trigger->traps);

		if (!count)
			continue;
		trigger->traps = total;
		traps->has_kprobes |= trigger->is_kprobe;
		traps->of_kind[trigger->is_kprobe || trigger->is_emulated ? LP_TRAP_EMULATED : LP_TRAP_STEPPED] +=
			count;
		traps->of_kind[LP_TRAP_EMULATED] += trigger->is_return ? count : 0;
		traps->dumped_bytes += count * trigger->on_threads->attr.sample_stack_user;
	}
}

static struct traps count_new_traps(struct lp_run *run)
{
	struct traps traps = { 0 };

	add_new_traps(run, LP_UPROBE, &traps);
	add_new_traps(run, LP_KPROBE, &traps);
	return traps;
}

/* By the clock, so it has any wait for a CPU in it already. */
static uint64_t new_program_time(struct lp_run *run)
{
	uint64_t ns = 0;

	LP_EACH(it, &run->session->installations) {
		struct lp_installation *installation = *it;
		uint64_t total = installation->programs && installation->backend->runs_programs
					 ? installation->backend->time_spent_ns(installation)
					 : 0;

		ns += total - LP_MIN(total, installation->charged_ns);
		installation->charged_ns = total;
	}
	return ns;
}

static double cost_of(const struct lp_budget *budget, const struct traps *traps)
{
	double ns = (double)traps->dumped_bytes / DUMPED_BYTES_PER_NS;

	for (int kind = 0; kind < LP_TRAP_KINDS; kind++)
		ns += (double)traps->of_kind[kind] * (double)(budget->costs[kind].ns ?: UNMEASURED_COST_NS);
	return ns;
}

/* True if there was a kind of trap to measure. */
static bool measure_costs(struct lp_budget *budget, const struct traps *traps)
{
	bool has_measured = false;

	for (int kind = 0; kind < LP_TRAP_KINDS; kind++) {
		struct lp_trap_cost *cost = &budget->costs[kind];

		if (cost->ns || !traps->of_kind[kind])
			continue;
		*cost = (struct lp_trap_cost){ USUAL_COST_NS, -1 };
		lp_error_free(lp_hit_cost_measure(lp_arch_host()->idle_routine, kind == LP_TRAP_EMULATED, &cost->ns,
						  &cost->probe_fd));
		cost->ns = cost->ns ?: USUAL_COST_NS; /* the clock is too coarse */
		has_measured = true;
	}
	return has_measured;
}

static void add_cpu_times(int pid, struct lp_cpu_times *times)
{
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	lp_threads_list(pid, &tids);
	LP_EACH(tid, &tids) {
		LP_SCOPED(lp_text) text = { 0 };
		char *rest;

		times->running += strtoull(lp_kernel_file(&text, "/proc/%d/task/%d/schedstat", pid, *tid), &rest, 10);
		times->waiting += strtoull(rest, &rest, 10);
		times->turns += strtoull(rest, NULL, 10);
	}
}

/* A busy target that gets a fifth of a CPU, by a quota or among others, feels each trap five times as much. */
static void measure_crowding(struct lp_run *run, uint64_t now)
{
	struct lp_budget *budget = &run->budget;
	struct lp_cpu_times before = budget->cpu_times, times = { .at = now };
	LP_SCOPED_FREE struct lp_pids pids = { 0 };

	if (!run->descendants || now - before.at < CROWDING_WINDOW_NS)
		return;
	lp_descendants_list(run->descendants, &pids);
	LP_EACH(pid, &pids)
		add_cpu_times(*pid, &times);
	budget->cpu_times = times;
	if (!before.at || times.running <= before.running || times.waiting < before.waiting)
		return; /* threads that ended took their times along */
	double clock = (double)(now - before.at), running = (double)(times.running - before.running);
	bool is_busy = running >= (double)(times.turns - before.turns) * BUSY_TURN_NS;

	/* A wait is booked only when it ends, so one window alone can be far off. */
	budget->recent_clock = budget->recent_clock * 3 / 4 + clock;
	budget->recent_own =
		budget->recent_own * 3 / 4 +
		(is_busy ? fmin(clock, fmax(running, clock - (double)(times.waiting - before.waiting))) : clock);
	budget->crowding = budget->recent_clock / budget->recent_own;
}

/*
 * The kernel also counts a uprobe's traps in processes where somebody else has a probe on the same instruction. Ours
 * cannot have taken longer than the target ran. A kprobe is ours to pay for wherever it fires.
 */
static double within_cpu_time(struct lp_run *run, const struct traps *traps, double cost)
{
	uint64_t before = run->budget.cpu_ns;

	if (!run->descendants || traps->has_kprobes)
		return cost;
	run->budget.cpu_ns = lp_descendants_cpu_ns(run->descendants);
	return fmin(cost, (double)(run->budget.cpu_ns - before));
}

static void earn(struct lp_run *run, uint64_t now)
{
	struct lp_budget *budget = &run->budget;

	budget->credit_ns += run->session->options.budget * (double)(now - budget->settled_at);
	budget->settled_at = now;
}

static void settle(struct lp_run *run)
{
	struct lp_budget *budget = &run->budget;
	struct traps traps = count_new_traps(run);
	uint64_t now = lp_monotonic_ns();
	double elapsed = (double)(now - budget->settled_at), limit = savings_limit(run);

	earn(run, now);
	/* Until the cost is known the charge is far too high, and is given back. */
	if (budget->credit_ns - cost_of(budget, &traps) * budget->crowding < limit / 2 && measure_costs(budget, &traps))
		budget->credit_ns = fmax(budget->credit_ns, budget->was_lifted ? 0 : limit);

	double cost = cost_of(budget, &traps);

	if (cost * LOOKING_PART > run->session->options.budget * elapsed) {
		measure_crowding(run, now);
		cost = within_cpu_time(run, &traps, cost);
	}
	cost = cost * budget->crowding + (double)new_program_time(run);
	budget->credit_ns = fmin(limit, budget->credit_ns - fmin(cost, elapsed));
}

static struct lp_observation observation(const struct lp_run *run)
{
	const struct lp_budget *budget = &run->budget;
	uint64_t now = lp_monotonic_ns(), elapsed = now - budget->start;

	return (struct lp_observation){ elapsed - budget->lifted_ns - (run->is_lifted ? now - budget->lifted_at : 0),
					elapsed };
}

static void lift(struct lp_run *run)
{
	lp_recorder_mark_turn(run->recorder, 1, observation(run));
	run->budget.lifted_at = lp_monotonic_ns();
	run->budget.was_lifted = true;
	lp_lift_probes(run);
	settle(run);
}

static struct lp_error *put_back(struct lp_run *run)
{
	count_new_traps(run); /* somebody else's probes on the same code are not ours to pay for */
	LP_TRY(lp_put_probes_back(run));
	run->budget.lifted_ns += lp_monotonic_ns() - run->budget.lifted_at;
	lp_recorder_mark_turn(run->recorder, -1, observation(run));
	return NULL;
}

/* Nobody would keep the budget while we are stopped. */
static void suspend(struct lp_run *run)
{
	if (!run->is_lifted)
		lift(run);
	raise(SIGSTOP);
}

struct lp_error *lp_budget_enforce(struct lp_run *run)
{
	struct lp_session *session = run->session;
	struct lp_budget *budget = &run->budget;
	uint64_t now = lp_monotonic_ns(), cpu_before = lp_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (!session->options.budget)
		return NULL;
	if (atomic_exchange(&session->is_to_suspend, false))
		suspend(run);
	else if (run->is_lifted)
		earn(run, now);
	else if (now >= budget->next_look)
		settle(run);
	else
		return NULL;
	uint64_t looking_ns = lp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;

	budget->next_look = now + LP_MIN(LOOKING_PART * looking_ns, (uint64_t)MOST_BETWEEN_LOOKS_NS);
	if (run->is_lifted)
		return budget->credit_ns >= session->options.budget * TURN_NS ? put_back(run) : NULL;
	if (budget->credit_ns >= 0)
		return NULL;

	bool is_first = !budget->was_lifted;

	lift(run);
	if (is_first)
		lp_notice(
			session->options.notices, LP_WARNING,
			"the probes cost more than %g%% of the target's time, so they are lifted and put back in turns\n"
			"--budget PERCENT allows more, and --budget off keeps every hit",
			session->options.budget * 100);
	return NULL;
}

void lp_budget_open(struct lp_run *run)
{
	run->budget = (struct lp_budget){ savings_limit(run), lp_monotonic_ns(), .crowding = 1 };
}

void lp_budget_restart_clock(struct lp_budget *budget)
{
	budget->start = budget->lifted_at = lp_monotonic_ns();
	budget->lifted_ns = 0;
}

void lp_budget_close_books(struct lp_run *run)
{
	if (!run->budget.was_lifted)
		return;
	struct lp_observation whole = observation(run);

	lp_recorder_mark_turn(run->recorder, 0, whole);
	run->session->summary.observed = lp_observed_share(whole);
}

void lp_budget_release(struct lp_budget *budget)
{
	for (int kind = 0; kind < LP_TRAP_KINDS; kind++)
		if (budget->costs[kind].ns)
			lp_close_if_open(budget->costs[kind].probe_fd);
}
