/*
 * A back end carries out plans in the kernel. While a plan is made it says what it can fetch; in a session it defines
 * the triggers that place the breakpoints, and delivers each event's hits. probe/plan/choice.c chooses one.
 */
#pragma once

#include "internal/probe/plan.h"
#include "internal/tracefs/audience.h"
#include "internal/tracefs/events.h"

/* A probe event of tracefs. Its breakpoints are in the processes on whose threads it is open. */
struct lp_trigger {
	struct lp_event_name name;
	uint64_t id;
	const char *format;
	bool is_kprobe, is_return;
	const struct lp_site *const *sites; /* none for a probe that is not a session's own */
	size_t site_count;
	const struct lp_planned_event *event; /* that of its first site; for a kprobe, of all */
	struct lp_recorded_event *on_threads;
	struct lp_recorded_event *holders[2]; /* idle openings, which are slow to close; the second may be NULL */

	/* For the session's use. */
	uint64_t traps;		    /* at the budget's last look */
	bool is_emulated;	    /* no site needs a single step */
	bool is_lifted, is_removed; /* it is on no thread; it will not come back */
};

/* One event of a plan, in a session. */
struct lp_installed_event {
	const struct lp_plan *plan;
	const struct lp_planned_event *planned;
	struct lp_recorded_event wanted; /* what its samples hold, and its name */

	/* Once it is installed. */
	const char *format; /* of its payload, as tracefs describes one */
	struct lp_recorded_event *recorded;

	/* Once it is finished. */
	uint64_t rejected, undecided; /* hits that the kernel left out because of the condition */
};

/* What a session lends to its installations. */
struct lp_backend_host {
	struct lp_tracefs *tracefs;
	struct lp_recorder *recorder;
	const struct lp_cpus *cpus;
	struct lp_audience *audience; /* for a back end that runs programs */
	bool times_programs;

	/* If the probes are never lifted and no child is followed, whom they are for: 0 is everybody. Else none. */
	struct lp_pids fixed_scope;

	uint32_t serial; /* numbers whatever must differ within the session */
};

/* Plans of one back end, target and action, that go into the kernel together and leave it together. */
struct lp_installation {
	const struct lp_backend *backend;
	struct lp_target *target;
	LP_VECTOR(struct lp_installed_event) events; /* on one instruction, they fire in this order */
	LP_VECTOR(struct lp_trigger) triggers;
	LP_VECTOR(int) links;	      /* descriptors that do the work of triggers. They are slow to close too. */
	struct lp_programs *programs; /* the back end's own */
	uint64_t charged_ns;	      /* of its programs' time, at the budget's last look */
	struct lp_arena arena;
};

/* What a back end says of a plan before its sites are drafted. With neither, it waits for those before it to fall
 * short. */
struct lp_offer {
	const char *obstacle; /* why it cannot carry the plan */
	const char *gain;     /* why it does better than they do, whatever the sites fetch */
};

struct lp_backend {
	const char *name;

	/*
	 * It runs code of ours at each hit. So it marks failed reads, bounds strings, decides conditions, carries
	 * values from a call's entry and counts; and its triggers can serve many plans.
	 */
	bool runs_programs;

	/* NULL for the first in the table, which takes any plan. */
	struct lp_offer (*offer)(const struct lp_plan *plan, const struct lp_plan_options *options);

	/*
	 * Trials touch nothing in the kernel. The widths of a site's fetches must fit in its room. LP_UNAVAILABLE costs
	 * only that value; any other error is a reason to choose another back end.
	 */
	struct lp_error *(*try_site)(struct lp_target *target, const struct lp_site *site, size_t *room);
	struct lp_error *(*try_fetch)(struct lp_target *target, const struct lp_site *site,
				      const struct lp_fetch *fetch, size_t *width);

	/* For one that runs programs: whether they can decide a condition, and whether even mapped memory may fail
	 * them. */
	struct lp_error *(*try_condition)(struct lp_target *target, const struct lp_site *site,
					  const struct lp_term *condition);
	bool (*may_miss_pages)(const struct lp_target *target);

	/* Defines the triggers, and adds them and the events to the recorder. */
	struct lp_error *(*install)(struct lp_installation *installation, struct lp_backend_host *host);

	/* Once the recorder has opened those. NULL if there is nothing to do. */
	struct lp_error *(*attach)(struct lp_installation *installation, const struct lp_backend_host *host);

	/* For one that runs programs: how long they have taken so far, if the host has them timed. */
	uint64_t (*time_spent_ns)(const struct lp_installation *installation);

	/* Once they are closed, after a failure too: fills in the counts and lets go of the rest. May be NULL too. */
	void (*finish)(struct lp_installation *installation);
};

extern const struct lp_backend lp_tracefs_backend, lp_bpf_backend;

/* Adds an idle opening of a trigger. Nothing inherits it: newer kernels would detach a program as any heir ended. */
struct lp_recorded_event *lp_trigger_add_holder(const struct lp_trigger *trigger, struct lp_recorder *recorder);

/* Without programs, a condition can be a filter on the event. LP_UNSUPPORTED says why not. */
struct lp_error *lp_condition_filter(const struct lp_planned_event *event, struct lp_text *out);
bool lp_filter_can_test(const struct lp_term *condition, const struct lp_fetch *fetches);
