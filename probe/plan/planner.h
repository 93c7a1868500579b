/*
 * Planning goes site by site: arguments become fields (fields.c), whose recipes are lowered to fetches (lower.c),
 * which gives a draft (draft.c). Drafts with like fetches then share an event (layout.c, events.c).
 */
#pragma once

#include "internal/dwarf/recipe.h"
#include "internal/dwarf/scope.h"
#include "internal/probe/backend.h"

/* Of an event. They are the strictest of what tracefs accepts, so that a payload is the same in any back end. */
enum {
	LP_MAX_ARGUMENTS = 128,
	LP_MAX_FETCHES = LP_MAX_ARGUMENTS - 2, /* an event may add an end mark and a selector */
	LP_MAX_ARGUMENT_NAME = 32,
	LP_MAX_BLOCK_ITEMS = 64,
	LP_MAX_FIXED_BYTES = 3000,
	LP_MAX_STRING = 4096,
	LP_UPROBE_BUFFER = 4096,
};

#define LP_BEHIND_ENTRY_VALUE "behind a pointer that is known only from the function's entry"
#define LP_NO_HELPER "known only on entry, which cannot be probed"
#define LP_NEEDS_BPF "only BPF can fetch it"

enum lp_fetch_role {
	LP_ROLE_PLAIN,	/* it is the field's value as it stands */
	LP_ROLE_RAW,	/* a recipe makes something of it */
	LP_ROLE_WITNESS /* it tells whether another fetch failed */
};

struct lp_draft_fetch {
	struct lp_fetch fetch;
	size_t width; /* in the back end's measure */
	const char *field;
	enum lp_fetch_role role;
	size_t slot; /* in its layout; at last, among the event's arguments */
};

/* One site's part of a plan. Until the events are made, its recipes number the fetches as it does. */
struct lp_draft {
	const struct lp_site *site;
	size_t room; /* for the widths of its fetches */
	LP_VECTOR(struct lp_draft_fetch) fetches;
	struct lp_recipes recipes;
	const struct lp_term *condition; /* over registers and memory, for BPF to decide; or NULL */
	LP_VECTOR(struct lp_carry) carries;
	const struct lp_term
		*verdict; /* whether the spec wants the hit or its call, wherever that is decided; or NULL */
	struct lp_gate gate;
	struct lp_draft *helper;   /* once some value needs one */
	bool is_helper, is_needed; /* a helper may be drafted and then not used */
};

/* What became of one of the spec's arguments, over all sites. */
struct lp_argument_outcome {
	bool has_value;
	const char *reason;	/* at the first site where it exists without a value */
	struct lp_error *error; /* at the first site where it means nothing */
	size_t error_count;
	const struct lp_site *site;
};

struct lp_planner {
	struct lp_target *target;
	const struct lp_plan_options *options;
	struct lp_arena *arena;
	struct lp_variables *variables;
	struct lp_context *context;
	struct lp_map entries; /* for returns: the entry site of each copy of the function */
	struct lp_map helpers;
	bool is_of_coroutine;
	bool tells_chosen;		      /* each return says whether the condition of its entry held */
	struct lp_argument_outcome *outcomes; /* one for each argument of the spec, and then one for its condition */
	size_t outcome_count;
	LP_VECTOR(struct lp_draft *) drafts; /* helpers too */

	const struct lp_backend *backend;
	const char *shortfall;	       /* what drafting for one that runs no programs found it to do badly; or NULL */
	const char *refusal;	       /* what drafting for one that does found beyond it; or NULL */
	const char *obstacle;	       /* why it is not a later one of the table, where that would do better; or NULL */
	const char *condition_refusal; /* why its programs leave the condition to the recorder; or NULL */
	const char *unguarded;	       /* why a site that got no guard needs one; or NULL */
};

struct lp_field {
	const char *name;
	struct lp_object object;
	struct lp_argument_outcome *outcome; /* NULL for one that $params or $vars brought */
};

struct lp_fields {
	LP_ITEMS(struct lp_field);
};

/* planner.c */
struct lp_planner lp_planner_start(struct lp_target *target, const struct lp_plan_options *options,
				   struct lp_arena *arena);
void lp_planner_forget_drafts(struct lp_planner *planner);
void lp_planner_release(struct lp_planner *planner);
LP_DEFINE_SCOPED_VALUE(lp_planner)
void lp_planner_find_entries(struct lp_planner *planner, const struct lp_point *point);
const struct lp_site *lp_site_keep(struct lp_arena *arena, const struct lp_site *site);
struct lp_scope lp_planner_scope(struct lp_planner *planner, const struct lp_site *site);
struct lp_error *lp_planner_add_draft(struct lp_planner *planner, const struct lp_site *site, struct lp_draft **ret);
struct lp_draft *lp_planner_helper(struct lp_planner *planner, const struct lp_scope *scope); /* NULL if impossible */

/* Whether the back end's programs can work out a term at the site. */
bool lp_planner_can_compute(const struct lp_planner *planner, const struct lp_site *site, const struct lp_term *term);

/* fields.c. There is an outcome for each argument. */
struct lp_error *lp_fields_at(const struct lp_scope *scope, const struct lp_spec *spec,
			      struct lp_argument_outcome *outcomes, struct lp_fields *fields);
struct lp_error *lp_argument_evaluate(const struct lp_scope *scope, const struct lp_argument *argument,
				      struct lp_object *ret);
const struct lp_expression *lp_argument_root(const struct lp_argument *argument); /* NULL unless an expression */
void lp_outcome_note(struct lp_argument_outcome *outcome, const struct lp_site *site, const char *reason,
		     struct lp_error *err);

/* draft.c */
void lp_draft_fill(struct lp_planner *planner, struct lp_draft *draft, const struct lp_fields *fields,
		   const struct lp_term *condition);
void lp_draft_fetch_task(struct lp_planner *planner, struct lp_draft *draft);
void lp_draft_fetch_frame(struct lp_planner *planner, struct lp_draft *draft);
const char *lp_planner_why_unavailable(struct lp_planner *planner, const struct lp_site *site,
				       const struct lp_object *object);

/* choice.c. It has the sites drafted for one back end, and again for another if that suits them better. */
typedef struct lp_error *lp_drafter(struct lp_planner *planner, struct lp_plan *plan);
struct lp_error *lp_choose_backend(struct lp_planner *planner, struct lp_plan *plan, lp_drafter *draft);
const struct lp_backend *lp_ablest_backend(void); /* for saying what could be fetched */
struct lp_error *lp_place_condition(const struct lp_planner *planner, struct lp_plan *plan);

/* guards.c */
struct lp_error *lp_planner_add_guards(struct lp_planner *planner);

/* guards.c. The condition, which may be NULL, and that the call does not return to one of the site's landings. */
const struct lp_term *lp_unless_landing(const struct lp_scope *scope, const struct lp_arch *arch,
					const struct lp_term *condition);

/* gates.c. Once all helpers are drafted: gives the drafts the gate that the options ask for, if the kernel can keep it.
 */
bool lp_planner_add_gate(struct lp_planner *planner, const struct lp_plan *plan);

/* steps.c. Adds the result and what pointers lead to, and withholds what is not declared yet. */
void lp_amend_step_fields(const struct lp_planner *planner, const struct lp_scope *scope, const struct lp_spec *spec,
			  struct lp_fields *fields);

/* events.c */
void lp_plan_make_events(struct lp_planner *planner, struct lp_plan *plan);

/* names.c */
const char *lp_plan_group(const struct lp_plan *plan, const struct lp_plan_options *options, struct lp_arena *arena);
const char *lp_plan_stem(const struct lp_plan *plan, struct lp_arena *arena, const char **suffix);

/* An identifier of at most `limit` characters, made of the two parts, that "PREFIX/IT" is added to the set for. */
const char *lp_take_name(struct lp_map *taken, const char *prefix, const char *stem, const char *suffix, size_t limit,
			 struct lp_arena *arena);

/* explain.c. The error for an argument that has no value at any site, or NULL if it is to stay as a null. */
struct lp_error *lp_explain_argument(struct lp_planner *planner, const struct lp_argument *argument,
				     struct lp_argument_outcome *outcome);
struct lp_error *lp_hint_bpf_obstacle(const struct lp_planner *planner, struct lp_error *err);
struct lp_error *lp_hint_debug_information(struct lp_target *target, struct lp_error *err);

/* explain.c. Lists the lines of the function around a site; false if that cannot be done. */
bool lp_planner_list_function(struct lp_planner *planner, const struct lp_site *site, struct lp_listing *listing);

/* "12-15, 18": the lines with a true flag, less the origin. Lines that have no site do not break a run. */
void lp_lines_text(const struct lp_listing *listing, const bool *is_live, const char *prefix, unsigned int origin,
		   struct lp_text *out);

/* False if the site needs a guard and can have none, so that its calls cannot be told apart. */
bool lp_planner_find_guard(struct lp_planner *planner, const struct lp_site *site, struct lp_guard *guard);
bool lp_sites_are_at(const struct lp_sites *sites, const struct lp_site *site); /* any of them, at its address */
