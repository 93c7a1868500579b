/* From a spec's point to its sites. */
#pragma once

#include "internal/probe/spec.h"
#include "internal/probe/target.h"

struct lp_resolve_options {
	bool no_inlines;
	size_t max_sites;	 /* 0 for no limit */
	const char *source_root; /* -s: where the source is, for patterns */
};

/* At least one site, each safe to probe, in address order. LP_NOT_FOUND when the target has no such name or file. */
struct lp_error *lp_resolve_point(struct lp_target *target, const struct lp_point *point,
				  const struct lp_resolve_options *options, struct lp_sites *sites);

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
