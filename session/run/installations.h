/* Handing a run's events to their back ends, in batches that share what they can. Each call needs the run's lock. */
#pragma once

#include "placement.h"

/* For an event that exists already: reads its format, and where its probe is if it has one. */
struct lp_error *lp_learn_of_event(struct lp_run *run, struct lp_session_event *event);

/* Defines the events' triggers, and adds all that must be opened to the recorder. */
struct lp_error *lp_install_events(struct lp_run *run, struct lp_event_range range);

/* Once the recorder has opened them. */
struct lp_error *lp_attach_programs(struct lp_run *run, struct lp_event_range range);

/* Closes the installation of each event for good, with whatever else it holds. Its triggers stay defined. */
void lp_close_installations(struct lp_run *run, struct lp_event_range range);
