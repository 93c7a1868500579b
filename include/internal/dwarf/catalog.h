/*
 * The catalog says what the events of some probes mean: their sites, types and recipes. probe/ makes it, it travels
 * in the capture (or under /run/lineprobe/), and report/ uses it to turn payloads into values.
 */
#pragma once

#include "internal/base/notice.h"
#include "internal/dwarf/site.h"
#include "internal/dwarf/value.h"

/* The name of the capture sections that hold encoded catalogs. */
#define LP_CATALOG_SECTION "catalog"

struct lp_term;
struct lp_recipes; /* how one site's fetches become the probe's fields */

struct lp_catalog_probe {
	const char *name; /* a hit's "event" */
	const char *spec;
	const char *path;    /* of the binary */
	const char *message; /* {NAME} stands for a field, and {{ for a brace; or NULL */
	const char *doubt;   /* why its hits may differ from the executions of its point; NULL if it is exact */
	struct lp_build_id build_id;
	const char *const *field_names; /* of all its sites, in order of first appearance */
	size_t field_count;
	bool needs_pairing; /* it has a helper, so its hits must go through lp_calls_take_sample() */
	bool has_condition; /* or another reason to put its hits through lp_raw_hit_verdict() */
	bool tells_calls;   /* all its sites fetch their frames */
};

struct lp_catalog_site {
	enum lp_site_kind kind;
	uint64_t link_address;
	struct lp_source_frames frames;
	const struct lp_recipes *recipes;
};

/* One tracefs event. A probe has one for each field layout, and may have helpers. */
struct lp_catalog_event {
	const char *group, *name;
	const struct lp_catalog_probe *probe;
	bool is_helper; /* its hits only supply entry values: they count as neither kept nor lost */
	const struct lp_catalog_site *sites;
	size_t site_count; /* with more than one, the last argument says which was hit */
	size_t end_mark;   /* the argument, from 1, that is an empty string only if the kernel ran out of room; or 0 */
	size_t byte_room;  /* the kernel cuts a hit's last string once its strings and arrays are this long; or 0 */
};

struct lp_catalog {
	LP_VECTOR(const struct lp_catalog_probe *) probes;
	LP_VECTOR(const struct lp_catalog_event *) events;
	struct lp_arena arena;
};

void lp_catalog_encode(const struct lp_catalog *catalog, struct lp_text *out);
struct lp_error *lp_catalog_decode(struct lp_bytes untrusted, struct lp_catalog *catalog); /* adds to catalog */
const struct lp_catalog_event *lp_catalog_find(const struct lp_catalog *catalog, const char *group, const char *name);
void lp_catalog_release(struct lp_catalog *catalog);
LP_DEFINE_SCOPED_VALUE(lp_catalog)

/* One argument of a hit's payload. */
struct lp_fetched {
	uint64_t number;       /* of a numeric field, zero-extended */
	struct lp_bytes bytes; /* of an array or a string, with its NUL; empty for a string that could not be read */
};

struct lp_hit_context {
	uint64_t time;
	int32_t pid, tid; /* -1 if not recorded */
};

/* A hit as the kernel made it. */
struct lp_raw_hit {
	const struct lp_catalog_event *event;
	uint64_t runtime_address;	    /* of the site: the payload's __probe_ip or __probe_func */
	const struct lp_fetched *arguments; /* in the event's order, without the common_ and __probe_ fields */
	size_t argument_count;
	struct lp_hit_context context;
	struct lp_bytes entry; /* from lp_calls_take_sample() */
	bool is_spurious;      /* likewise: it came by a path on which no hit is due */

	/* The function that starts at an address of the hit's process, or whose call returns there; or NULL. Optional.
	 */
	const char *(*function_at)(const struct lp_raw_hit *hit, uint64_t runtime_address, bool is_return);
};

/* These keep no state, so any thread may call them. The site is NULL for a payload that does not fit. */
const struct lp_catalog_site *lp_raw_hit_site(const struct lp_raw_hit *hit);

/* The value of one of its site's terms; 0 for a NULL term, and for one that has none. */
uint64_t lp_raw_hit_number(const struct lp_raw_hit *hit, const struct lp_term *term, struct lp_arena *arena);

/* Replaces the text by what a later hit of the same call takes as its entry. */
void lp_raw_hit_keep_arguments(const struct lp_raw_hit *hit, struct lp_text *out);

/* The probe's fields, as one struct that borrows from the arena, the payload and the catalog. */
struct lp_value lp_raw_hit_fields(const struct lp_raw_hit *hit, struct lp_arena *arena);

enum lp_hit_verdict { LP_HIT_PASSES, LP_HIT_FAILS, LP_HIT_UNDECIDED };

/* By the condition that the kernel left to us, if there is one. A spurious hit fails. */
enum lp_hit_verdict lp_raw_hit_verdict(const struct lp_raw_hit *hit, struct lp_arena *arena);
