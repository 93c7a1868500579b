/* From a spec's point to its sites. */
#pragma once

#include "internal/probe/spec.h"
#include "internal/probe/target.h"

struct lp_resolve_options {
	bool no_inlines;
	bool reads_nothing;	 /* the spec has no argument and no condition, so a site is freer to move */
	size_t max_sites;	 /* 0 for no limit */
	const char *source_root; /* -s: where the source is, as lp_sources_new() takes it */
};

/* At least one site, each safe to probe, in address order. LP_NOT_FOUND when the target has no such name or file. */
struct lp_error *lp_resolve_point(struct lp_target *target, const struct lp_point *point,
				  const struct lp_resolve_options *options, struct lp_sites *sites);

/*
 * The site that fires once on each entry to the out-of-line function around a site, before any register or the stack
 * has changed. What it points to is allocated in the arena. LP_REFUSED when the function has no such place. See also
 * lp_resolve_entry_loop().
 */
struct lp_error *lp_resolve_entry_of(struct lp_target *target, const struct lp_site *site, struct lp_arena *arena,
				     struct lp_site *ret);

/* Optimised code may start with a loop, whose rounds pass an entry site just as calls do. */
struct lp_entry_loop {
	struct lp_sites turns; /* the jumps back; none if there is no such loop */
	struct lp_sites ends;  /* where control is once it has left the loop */
};

/* An error if there is such a loop around the site, and it cannot be watched. */
struct lp_error *lp_resolve_entry_loop(struct lp_target *target, const struct lp_site *entry,
				       struct lp_entry_loop *loop);
void lp_entry_loop_release(struct lp_entry_loop *loop);
LP_DEFINE_SCOPED_VALUE(lp_entry_loop)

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

/* Every line of FUNC[@SRC][:FROM[-TO|+COUNT]] or SRC[:FROM[-TO|+COUNT]], as -L and `lines` show them. */
struct lp_listed_line {
	const char *file;
	const char *function; /* the one that was asked for; NULL for a range of a file */
	unsigned int line, function_line;
	const char *text;	     /* NULL if the source was not found */
	const struct lp_site *sites; /* the same as a spec for the line gets */
	size_t site_count;
	const char *refusal; /* why a line that has code has no site */
};

struct lp_listing {
	LP_VECTOR(struct lp_listed_line) lines;
	struct lp_arena arena;
};

struct lp_error *lp_resolve_listing(struct lp_target *target, const char *range,
				    const struct lp_resolve_options *options, struct lp_listing *listing);
void lp_listing_release(struct lp_listing *listing);
LP_DEFINE_SCOPED_VALUE(lp_listing)
