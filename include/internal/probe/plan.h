/* From a spec to the tracefs definitions that trace it, and the catalog that reads their hits. */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/catalog.h"
#include "internal/dwarf/fetch.h"
#include "internal/probe/resolve.h"

enum lp_condition_way {
	LP_CONDITION_ANYWHERE, /* wherever it costs least */
	LP_CONDITION_IN_FILTER,
	LP_CONDITION_IN_BPF,
	LP_CONDITION_IN_RECORDER,
};

struct lp_plan_options {
	struct lp_resolve_options resolve;
	const char *session_group; /* NULL for a lasting probe, which is named as perf names it */
	struct lp_map *taken;	   /* the set of "GROUP/NAME" in use; planning avoids these and adds its own */
	bool may_use_bpf;	   /* for what tracefs cannot fetch; without it, such values are unavailable */
	enum lp_condition_way conditions;
	bool with_stacks; /* each return uprobe gets a helper at its own address, which the unwinder needs */
};

struct lp_planned_site {
	const struct lp_site *site;
	const char *definition;		/* one line for tracefs: "p:GROUP/NAME PLACE ARGUMENTS" */
	struct lp_strings unavailable;	/* the fields that have no value here, */
	struct lp_strings reasons;	/* and why */
	const struct lp_fetch *fetches; /* one for each of the event's arguments */

	/* At most one: over registers and memory, for BPF; or over the event's arguments, as the catalog has it. */
	const struct lp_term *condition, *recorded_condition;
};

struct lp_planned_event {
	const char *group, *name;
	bool is_helper;
	LP_VECTOR(struct lp_planned_site) sites;
	struct lp_strings argument_names;
	const char *filter; /* for tracefs: it passes every hit that the recorder might; or NULL */

	/* tracefs cannot make its fetches. The definitions give the event its format, and BPF must write each hit. */
	bool needs_bpf_output;
};

/* It borrows from its spec and its target. */
struct lp_plan {
	const struct lp_spec *spec;
	struct lp_target *target;
	const char *name; /* the probe's own, which is also its first event's */
	struct lp_sites sites;
	bool uses_bpf;
	const char *why; /* that was chosen */
	LP_VECTOR(struct lp_planned_event) events;
	struct lp_catalog catalog;
	struct lp_arena arena;
};

/* Touches nothing in the kernel. An error's subject is the spec. */
struct lp_error *lp_plan_new(struct lp_target *target, const struct lp_spec *spec,
			     const struct lp_plan_options *options, struct lp_plan **ret);
void lp_plan_free(struct lp_plan *plan);
LP_DEFINE_SCOPED(lp_plan)
