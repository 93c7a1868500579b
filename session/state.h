/* What a session holds. Its parts share this; nothing outside the folder sees it. */
#pragma once

#include "scope/files.h"

#include "internal/probe/backend.h"
#include "internal/session/session.h"
#include "internal/tracefs/events.h"
#include "internal/tracefs/recorder.h"

#include <stdatomic.h>

/* One perf event to open. A probe may have several. */
struct lp_session_event {
	const char *name;	     /* as the capture has it */
	struct lp_event_name traced; /* both NULL for a sampling event */
	struct perf_event_attr attr; /* what its name alone decides; during the run, a tracepoint's id too */
	const char *filter;
	size_t probe_index;
	bool is_helper, is_of_probe;
	const struct lp_catalog_probe *probe; /* NULL unless it is of a probe of ours that records */

	const struct lp_plan *plan; /* both NULL unless the session defines the event itself */
	const struct lp_planned_event *planned;

	/* During the run. */
	const char *format;
	struct lp_recorded_event *recorded;
	struct lp_installation *installation; /* NULL unless it is of a probe */
	struct lp_installed_event *installed; /* NULL unless it is of a plan */
	size_t header_index;
	struct lp_probed_file *file; /* of a uprobe; NULL if it cannot be watched */
	bool is_kprobe, is_removed;
	bool may_have_others_skips;
	uint64_t earlier_skips; /* see run/skips.c */
};

static inline bool lp_event_is_of_return(const struct lp_session_event *event)
{
	return event->plan && event->plan->spec && event->plan->spec->point.kind == LP_POINT_RETURN;
}

/* Anybody's uprobe or kprobe, once it has its format. */
static inline bool lp_event_is_probe(const struct lp_session_event *event)
{
	return event->format && strstr(event->format, "__probe_");
}

static inline bool lp_event_is_uprobe(const struct lp_session_event *event)
{
	return lp_event_is_probe(event) && !event->is_kprobe;
}

struct lp_triggers {
	LP_ITEMS(struct lp_trigger *);
};

struct lp_session {
	struct lp_loaded_files loaded_files; /* first, so that it leads here */
	struct lp_session_options options;
	struct lp_cpus cpus;
	struct lp_pids pids; /* the scope's, as leaders, each once */
	struct lp_scope_files files;
	int stop_fd, capture_fd;
	bool writes_capture, knows_earlier_skips;
	struct lp_error *write_failure; /* of the capture, until the run takes it */
	struct lp_tracefs *tracefs;	/* NULL until it is needed */

	struct lp_targets targets;
	struct lp_plan_options plan_options;
	struct lp_map taken_names;
	LP_VECTOR(struct lp_spec *) specs;
	LP_VECTOR(struct lp_plan *) plans;
	struct lp_catalog lasting_catalog;
	LP_VECTOR(struct lp_session_event) events;
	LP_VECTOR(struct lp_installation *) installations; /* with no back end for a probe that exists already */
	struct lp_triggers triggers;			   /* of them all */
	struct lp_run *run;				   /* NULL unless it is open */
	bool was_opened;
	bool has_new_mappings, has_new_files; /* since the last rescan; since the caller last asked */
	atomic_bool is_to_suspend;

	struct lp_capture_header header;
	struct lp_summary summary;
	struct lp_arena arena;
};

struct lp_error *lp_session_need_tracefs(struct lp_session *session);

/* scope/search.c: the session's programs and libraries, as the resolver asks for them. */
struct lp_error *lp_session_open_loaded(struct lp_loaded_files *files, size_t index, struct lp_target **ret);

/* Starts a row of the summary, and returns its index. */
size_t lp_session_add_summary(struct lp_session *session, const char *name);
