/* The variables at a point, as `probe -V` shows them. */
#pragma once

#include "internal/dwarf/scope.h"
#include "internal/probe/resolve.h"

struct lp_listed_variable {
	const char *name, *type;
	enum lp_variable_kind kind;
	const char *reason;	/* why it has no value here; NULL if it has one */
	const char *live_lines; /* with a reason or with ranges: "12-15, 18", lines of the site's file; or NULL */
	const struct lp_address_range *ranges; /* where it has a value, if they were asked for */
	size_t range_count;
};

struct lp_site_variables {
	const struct lp_site *site;
	const struct lp_listed_variable *items;
	size_t count;
};

/* It borrows from the target. */
struct lp_variable_listing {
	LP_ITEMS(struct lp_site_variables);
	struct lp_sites sites;
	struct lp_arena arena;
};

struct lp_variable_options {
	struct lp_resolve_options resolve;
	bool with_globals; /* --externs */
	bool with_ranges;  /* --range */
};

struct lp_error *lp_list_variables(struct lp_target *target, const struct lp_point *point,
				   const struct lp_variable_options *options, struct lp_variable_listing *listing);
void lp_variable_listing_release(struct lp_variable_listing *listing);
LP_DEFINE_SCOPED_VALUE(lp_variable_listing)
