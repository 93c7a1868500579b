/* Probe events and tracepoints in tracefs. */
#pragma once

#include "internal/base/map.h"
#include "internal/base/text.h"
#include "internal/base/vector.h"

struct lp_tracefs;

enum lp_probe_kind { LP_UPROBE, LP_KPROBE };

/* Finds tracefs, or mounts it. */
struct lp_error *lp_tracefs_open(struct lp_tracefs **ret);
void lp_tracefs_free(struct lp_tracefs *tracefs);
LP_DEFINE_SCOPED(lp_tracefs)

/* Writes one definition. A refusal is LP_REFUSED, in the kernel's words. */
struct lp_error *lp_tracefs_define(struct lp_tracefs *tracefs, enum lp_probe_kind kind, const char *definition);

/* Removes an event with all its sites, or every event of a group. */
struct lp_error *lp_tracefs_remove(struct lp_tracefs *tracefs, enum lp_probe_kind kind, const char *group,
				   const char *name);
struct lp_error *lp_tracefs_remove_group(struct lp_tracefs *tracefs, const char *group);

/* A new name for the group that holds one session's events. It says which process they belong to. */
const char *lp_group_name(struct lp_arena *arena);

/* Waits a while for events that are still being closed. */
struct lp_error *lp_group_remove(struct lp_tracefs *tracefs, const char *group);

/* Removes the groups of sessions that died together with their guardians. */
void lp_groups_remove_orphans(struct lp_tracefs *tracefs);

/* For LP_KERNEL_FILE_OFFSET_FETCHES: 0 or an errno. It takes as long as a short session. */
int lp_file_offset_fetch_try(struct lp_bytes idle_code);

struct lp_event_name {
	const char *group, *name;
};

struct lp_event_names {
	LP_ITEMS(struct lp_event_name);
	struct lp_arena arena;
};

/* A pattern is GROUP:NAME or NAME, which may be globs. */
bool lp_event_name_matches(const char *pattern, struct lp_event_name event);

/* Adds every tracepoint and probe event that matches. */
struct lp_error *lp_tracefs_match(struct lp_tracefs *tracefs, const char *pattern, struct lp_event_names *names);
void lp_event_names_release(struct lp_event_names *names);
LP_DEFINE_SCOPED_VALUE(lp_event_names)

bool lp_tracefs_has_event(struct lp_tracefs *tracefs, struct lp_event_name event);

/* One site of a probe event, anyone's, as the kernel lists it. */
struct lp_defined_site {
	enum lp_probe_kind kind;
	bool is_return;
	struct lp_event_name event;
	const char *place;     /* PATH:0xOFFSET, [MODULE:]SYMBOL[+OFFSET] or 0xADDRESS */
	const char *arguments; /* "" for none */
};

struct lp_defined_sites {
	LP_ITEMS(struct lp_defined_site); /* the sites of one event are neighbours */
	struct lp_arena arena;
};

struct lp_error *lp_tracefs_list(struct lp_tracefs *tracefs, struct lp_defined_sites *sites);
void lp_defined_sites_release(struct lp_defined_sites *sites);
LP_DEFINE_SCOPED_VALUE(lp_defined_sites)

/* The sites of one event, within a list. */
struct lp_defined_event {
	const struct lp_defined_site *sites;
	size_t site_count; /* 0 if there is no such event */
};

struct lp_defined_event lp_defined_event_named(const struct lp_defined_sites *sites, struct lp_event_name name);

/* Of one probe event since it was defined, in any process. */
struct lp_probe_counts {
	uint64_t traps; /* its hits, before any filter or program */
	uint64_t skips; /* how often the kernel passed over a kprobe */
};

/*
 * A profile has the counts by "GROUP/NAME". False if probes kept coming and going. It then has the oldest ones, as far
 * as they stayed as they were.
 */
bool lp_probe_profile_read(struct lp_tracefs *tracefs, enum lp_probe_kind kind, struct lp_map *profile);
struct lp_probe_counts lp_probe_profile_of(const struct lp_map *profile, struct lp_event_name event);

/* An event's id, for perf_event_open, and the text of its format file. */
struct lp_error *lp_tracefs_format(struct lp_tracefs *tracefs, struct lp_event_name event, uint64_t *id,
				   struct lp_text *format);

/* Appends a file of tracefs, such as "events/header_page". */
struct lp_error *lp_tracefs_read(struct lp_tracefs *tracefs, const char *path, struct lp_text *out);
