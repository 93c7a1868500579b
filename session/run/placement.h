/* Putting a run's events into the kernel, and taking them out. Each call needs the run's lock. */
#pragma once

#include "../state.h"
#include "run.h"

/* Some neighbours among the session's events, until one is added. */
struct lp_event_range {
	struct lp_session_event *items;
	size_t count;
};

struct lp_event_range lp_all_events(const struct lp_session *session);

/* None once it has been removed. */
struct lp_event_range lp_events_of_plan(const struct lp_session *session, const struct lp_plan *plan);

/* Defines and opens all the session's events, disabled, and the one that reports mappings and threads. */
struct lp_error *lp_place_first_events(struct lp_run *run);

/* The same, for events that were added since. */
struct lp_error *lp_place_late_events(struct lp_run *run, struct lp_event_range range);

/* While the probes are lifted, those among these join them instead. */
void lp_enable_events(struct lp_run *run, struct lp_event_range range);

/* Takes every probe off the scope's threads for a while; other events go on. */
void lp_lift_probes(struct lp_run *run);
struct lp_error *lp_put_probes_back(struct lp_run *run);

/* Takes whole probes out for good, and any that share their installations, with their definitions if they are the
 * session's own. */
struct lp_error *lp_remove_events(struct lp_run *run, struct lp_event_range range);
struct lp_error *lp_remove_probes_in(struct lp_run *run, const struct lp_probed_file *file);

/* Leaves nothing of the run in the kernel but the rings. */
struct lp_error *lp_remove_all_events(struct lp_run *run);

/* installations.c: handing a run's events to their back ends, in batches that share what they can. Each call needs the
 * run's lock. */

/* For an event that exists already: reads its format, and where its probe is if it has one. */
struct lp_error *lp_learn_of_event(struct lp_run *run, struct lp_session_event *event);

/* Defines the events' triggers, and adds all that must be opened to the recorder. */
struct lp_error *lp_install_events(struct lp_run *run, struct lp_event_range range);

/* Once the recorder has opened them. */
struct lp_error *lp_attach_programs(struct lp_run *run, struct lp_event_range range);

/* Closes the installation of each event for good, with whatever else it holds. Its triggers stay defined. */
void lp_close_installations(struct lp_run *run, struct lp_event_range range);

/* skips.c: the hits of kprobes that the kernel passes over. It counts them for the whole machine. */

/* Just before the events are enabled. */
void lp_skips_start(struct lp_session *session);

/* Just after they are disabled. Skips join an event's losses, which are a bound unless each would have been a hit. */
void lp_skips_stop(struct lp_session *session);
