/* From a spec's point to its sites. */
#pragma once

#include "internal/probe/spec.h"
#include "internal/probe/target.h"

/* The files of the traced processes, in the loader's order. */
struct lp_loaded_files {
	/* *ret is NULL past the last. */
	struct lp_error *(*open)(struct lp_loaded_files *files, size_t index, struct lp_target **ret);
};

struct lp_resolve_options {
	bool no_inlines;
	bool reads_nothing;	 /* the spec has no argument and no condition, so a site is freer to move */
	bool is_for_totals;	 /* a listing's sites need no guard, and the hits of some are to be subtracted */
	size_t max_sites;	 /* 0 for no limit */
	const char *source_root; /* -s: where the source is, as lp_sources_new() takes it */

	/* Only a session has these, and only its returns are followed past tail calls: other tools apply no guards. */
	struct lp_loaded_files *loaded_files;
};

/* At least one site, each safe to probe, in address order. LP_NOT_FOUND when the target has no such name or file. */
struct lp_error *lp_resolve_point(struct lp_target *target, const struct lp_point *point,
				  const struct lp_resolve_options *options, struct lp_sites *sites);

/*
 * The site that fires once on each entry to the out-of-line function around a site, before any register or the stack
 * has changed. What it points to is allocated in the arena. LP_REFUSED when the function has no such place. See also
 * lp_resolve_guard().
 */
struct lp_error *lp_resolve_entry_of(struct lp_target *target, const struct lp_site *site, struct lp_arena *arena,
				     struct lp_site *ret);

/*
 * Control may pass a site when no hit is due: in the rounds of a loop through a function's first instruction, or on the
 * other paths to a join. A hit is spurious if the last of these places that its frame passed is one of `raises`.
 */
struct lp_guard {
	struct lp_sites raises, lifts; /* none if the site needs no guard */
};

/* An error if the site needs a guard, and there can be none. */
struct lp_error *lp_resolve_guard(struct lp_target *target, const struct lp_site *site, struct lp_guard *guard);
void lp_guard_release(struct lp_guard *guard);
LP_DEFINE_SCOPED_VALUE(lp_guard)

/* Where such a site's spurious hits come from, for a warning. */
static inline const char *lp_site_spurious_cause(const struct lp_site *site)
{
	return site->join.own_count ? "the line has no instruction of its own, and other paths pass its place"
				    : "each round of the loop that starts the function passes its first instruction";
}

/* Says which copies the sites cover: "3 sites: scale, scale.constprop.0, inlined in main (t.c:31)". */
void lp_sites_describe(struct lp_target *target, const struct lp_sites *sites, struct lp_text *out);

/* The functions that have symbols, as -F lists them: sorted, each name once, spelled so that a spec accepts it. */
struct lp_function_list {
	struct lp_strings names;
	struct lp_arena arena;
};

struct lp_error *lp_resolve_functions(struct lp_target *target, bool demangle, struct lp_function_list *list);
void lp_function_list_release(struct lp_function_list *list);
LP_DEFINE_SCOPED_VALUE(lp_function_list)

struct lp_site_check {
	const struct lp_site *sites;
	size_t count;
};

/* Every line of FUNC[@SRC][:FROM[-TO|+COUNT]] or SRC[:FROM[-TO|+COUNT]], as -L and `lines` show them. */
struct lp_listed_line {
	const char *file;
	const char *function; /* the one that was asked for; NULL for a range of a file */
	unsigned int line, function_line;
	const char *text;	     /* NULL if the source was not found */
	const struct lp_site *sites; /* the same as a spec for the line gets, unless they are for totals */
	size_t site_count;
	const char *doubt;   /* why their hits may differ from its executions; NULL if it is exact */
	const char *refusal; /* why a line that has code has no site */

	/* Only for totals. A check has further sites, and passes if there are any and their hits add up to 0. */
	struct lp_site_check check;	 /* lifts the doubt: the run took none of the paths that cause it */
	struct lp_site_check zero_check; /* vouches for a weak 0: nothing that leads to the line ran */
	bool is_zero_weak;		 /* the line may have run without a hit */
};

struct lp_listing {
	LP_VECTOR(struct lp_listed_line) lines;
	struct lp_arena arena;
};

struct lp_error *lp_resolve_listing(struct lp_target *target, const char *range,
				    const struct lp_resolve_options *options, struct lp_listing *listing);
void lp_listing_release(struct lp_listing *listing);
LP_DEFINE_SCOPED_VALUE(lp_listing)
