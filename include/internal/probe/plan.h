/*
 * A plan says what to fetch where, on which condition, and what to do with a hit, in no back end's terms. Its catalog
 * reads the hits.
 */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/catalog.h"
#include "internal/dwarf/fetch.h"
#include "internal/dwarf/walk.h"
#include "internal/probe/resolve.h"

enum { LP_MAX_EVENT_NAME = 63 };

enum lp_action { LP_ACTION_RECORD, LP_ACTION_COUNT };

enum lp_condition_way {
	LP_CONDITION_ANYWHERE, /* wherever it costs least */
	LP_CONDITION_IN_FILTER,
	LP_CONDITION_IN_BPF,
	LP_CONDITION_IN_RECORDER,
};

enum lp_gate_role { LP_GATE_NONE, LP_GATE_OPENS, LP_GATE_CHECKS, LP_GATE_CLOSES };

struct lp_plan_options {
	struct lp_resolve_options resolve;
	const char *session_group; /* NULL for a lasting probe, which is named as perf names it */
	struct lp_map *taken;	   /* the set of "GROUP/NAME" in use; planning avoids these and adds its own */
	bool may_use_bpf;	   /* for what tracefs cannot fetch; without it, such values are unavailable */
	struct lp_limits limits;   /* 0 for the default of each */
	enum lp_condition_way conditions;
	bool with_stacks; /* each return uprobe gets a helper at its own address, which the unwinder needs */

	/* The plan's part in the gate of a call, if the kernel can keep one. Unless it opens the gate, the plan that
	 * does. */
	enum lp_gate_role gate_role;
	const struct lp_plan *gate_opener;
};

/* A word that a helper's hit leaves in the kernel for the later hits of the same call. */
struct lp_carry {
	const struct lp_term *place; /* an LP_TERM_CARRIED, as the helper names it */
	const struct lp_term *value;
};

/*
 * Keeps a site's hits in the kernel unless their thread or goroutine is inside a call that is wanted. It only saves
 * work: it lets some others through too, such as those after a call that never returned.
 */
struct lp_gate {
	enum lp_gate_role role;
	uint64_t family;		 /* the same for the sites that belong together */
	const struct lp_term *goroutine; /* NULL outside Go code */
	const struct lp_term *frame,
		*wanted; /* of the call, at its entry and its end; the second is NULL for every call */
};

struct lp_planned_site {
	const struct lp_site *site;
	struct lp_strings unavailable;	/* the fields that have no value here, */
	struct lp_strings reasons;	/* and why */
	const struct lp_fetch *fetches; /* one for each of the event's arguments */

	/* Over registers and memory, for BPF; and for what that leaves open, over the event's arguments. Or NULL. */
	const struct lp_term *condition, *recorded_condition;

	const struct lp_carry *carries;
	size_t carry_count;
	struct lp_gate gate;

	/* For a site that has moved to a cheaper instruction, in a back end that runs programs. */
	int64_t displacement; /* from there to the address that its hits show */
	int64_t rank;	      /* the sites on one instruction fire by this first, the lowest first */
};

struct lp_planned_event {
	const char *group, *name;
	bool is_helper, is_lasting;
	LP_VECTOR(struct lp_planned_site) sites;
	struct lp_strings argument_names;
	const char *filter; /* for tracefs: it passes every hit that the recorder might; or NULL */
};

/* Where hits are counted, each of a plan's sites has two counters. The second is for the hits with its flags. */
static inline size_t lp_counter_number(size_t site_index, bool has_its_flags)
{
	return 2 * site_index + has_its_flags;
}

/* A field that has no value at some of a plan's sites. */
struct lp_gap {
	const char *field;
	const char *reason; /* at the first such site */
	size_t site_count;
};

/* It borrows from its spec and its target. */
struct lp_plan {
	const struct lp_spec *spec; /* NULL where it only counts */
	enum lp_action action;
	struct lp_target *target;
	const char *name; /* the probe's own, which is also its first event's */
	struct lp_sites sites;
	struct lp_map counted; /* where it counts: by link address, how each site that was asked for is added up */
	uint64_t *counters;    /* from these */
	const struct lp_backend *backend;
	const char *why; /* that was chosen */
	bool is_gated;
	LP_VECTOR(struct lp_planned_event) events;
	LP_VECTOR(struct lp_gap) gaps; /* in the order in which they first occur */
	struct lp_catalog catalog;
	struct lp_arena arena;
};

static inline bool lp_plan_has_condition(const struct lp_plan *plan)
{
	return plan->spec && plan->spec->condition;
}

/* Touches nothing in the kernel. An error's subject is the spec. */
struct lp_error *lp_plan_new(struct lp_target *target, const struct lp_spec *spec,
			     const struct lp_plan_options *options, struct lp_plan **ret);

/* Takes the gate from all the plans of a call, unless each has got its part. `lines` and `end` may be NULL. */
void lp_settle_gate(struct lp_plan *entry, struct lp_plan *lines, struct lp_plan *end);

/*
 * For counting the hits of a listing's sites, which it borrows. It has one event, with its own sites in their order,
 * and no catalog. A back end that cannot count records each hit, with the site's number as a u32 if there are several.
 */
struct lp_error *lp_plan_counts(struct lp_target *target, const struct lp_listing *listing, const char *name,
				const struct lp_plan_options *options, struct lp_plan **ret);

/* How often one of the listing's sites ran, once the counters are filled in. */
uint64_t lp_plan_hits_of(const struct lp_plan *plan, const struct lp_site *site);

void lp_plan_free(struct lp_plan *plan);
LP_DEFINE_SCOPED(lp_plan)
