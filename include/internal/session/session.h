/*
 * One run from start to clean-up, in steps. Make a session, add probes and events, open it, poll it until it ends,
 * close it, and read its summary. Probes can also be added and removed between polls. Nothing is in the kernel before
 * the opening or after the closing. Use it from one thread, except for lp_session_stop().
 */
#pragma once

#include "internal/probe/plan.h"
#include "internal/probe/request.h"
#include "internal/tracefs/capture.h"
#include "internal/tracefs/process.h"

/* Whose hits count, and for how long. With pids or system_wide, a command only decides when the run ends. */
struct lp_session_scope {
	char *const *command; /* ends with NULL; or NULL */
	struct lp_pids pids;
	bool system_wide;
	const char *cpus;     /* "0,2-3", or NULL for all */
	bool no_children;     /* threads and children that start later are left out */
	uint64_t duration_ns; /* 0 for no limit */
	uint64_t hit_limit;   /* likewise; it ends as if it was stopped, with exactly so many */

	const char *user;	    /* the command runs as this user, or as us if NULL */
	bool output_to_stderr;	    /* our standard output holds data that the command's must not mix with */
	const int *streams;	    /* the command's standard input, output and error; NULL for ours */
	const char *folder;	    /* where it runs, or NULL */
	struct lp_strings settings; /* changes to its environment: NAME=VALUE, or a NAME to take away */
	bool holds_command;	    /* until lp_session_start_command(), so that late probes see its start */
};

/* Adds the process with an id, or every one that now runs under a name. */
struct lp_error *lp_session_scope_add(struct lp_session_scope *scope, const char *id_or_name);

enum lp_stack_mode {
	LP_STACKS_NONE,
	LP_STACKS_UNWOUND,	 /* -g: the session unwinds as hits arrive, and the sink gets callchains */
	LP_STACKS_FRAME_POINTER, /* the kernel's callchains */
	LP_STACKS_DUMP,		 /* registers and the top of the stack, for unwinding later */
};

#define LP_USUAL_BUDGET 0.1 /* for a process that was running before */

/* Zero is the default for each. All that it points to is borrowed until the session is freed. */
struct lp_session_options {
	struct lp_session_scope scope;
	enum lp_stack_mode stacks;
	unsigned int stack_dump_size;
	size_t ring_size; /* bytes for each CPU: a power of two */

	/* For sampling events. */
	unsigned int frequency, period;
	bool data_addresses, weights;
	uint64_t branch_types; /* PERF_SAMPLE_BRANCH_ bits */

	enum lp_condition_way conditions;
	bool no_bpf;
	struct lp_limits limits; /* 0 for the default of each */
	double budget;		 /* the share of the target's time that the probes may take; 0 for no limit */
	bool takes_late_probes;	 /* specs may be added while it is open; its sink must be lp_analysis_live()'s */
	bool ends_idle_rounds;	 /* for a sink that goes by the clock */
	bool hurries; /* while it empties the rings, the calling thread has the highest priority that it may take */

	struct lp_resolve_options resolve;
	struct lp_strings command_line; /* for the capture's header */
	const struct lp_notices *notices;
};

struct lp_session;

/* Needs no privilege and starts nothing. */
struct lp_error *lp_session_new(const struct lp_session_options *options, struct lp_session **ret);
void lp_session_free(struct lp_session *session); /* close it first */
LP_DEFINE_SCOPED(lp_session)

/*
 * The session owns *ret, which may be NULL. Add many specs in one call where you can: they share the search. In an open
 * session the probe is in place on return, and a failure leaves the session as it was.
 */
struct lp_error *lp_session_add_spec(struct lp_session *session, const struct lp_spec_request *request,
				     const struct lp_plan **ret);
struct lp_error *lp_session_add_specs(struct lp_session *session, const struct lp_spec_requests *requests);

/* Takes a probe out of an open session. Its earlier hits may still reach the sink. */
struct lp_error *lp_session_remove(struct lp_session *session, const struct lp_plan *plan);
bool lp_session_has_removed(struct lp_session *session, const struct lp_plan *plan); /* by itself too */

/* Whether the processes of an open session have loaded a file that is new to it, since this was last asked. */
bool lp_session_find_new_files(struct lp_session *session);

/* For a function's entry and its return: each hit also says which call it belongs to, so that spans pair by frame. */
bool lp_specs_are_one_call(const struct lp_spec *from, const struct lp_spec *to);
struct lp_error *lp_session_add_call_end(struct lp_session *session, const struct lp_spec_request *request,
					 const struct lp_plan **ret);

/*
 * Both ends, before the opening, for a caller that wants only the calls that the entry's condition chooses. Where the
 * kernel can, it drops the other returns.
 */
struct lp_error *lp_session_add_call(struct lp_session *session, const struct lp_spec_request ends[2],
				     const struct lp_plan **entry, const struct lp_plan **end);

/* -e: lasting probes and tracepoints (GROUP:NAME, with globs) and sampling events, separated by commas. */
struct lp_error *lp_session_add_events(struct lp_session *session, const char *names, const char *filter);

/*
 * A search for the target that has some name: the request's own; or, if it has none, the scope's program and then each
 * of its libraries. Set the first two. While lp_search_next() is true, try the target and set the failure. In the end
 * that is the search's own, for the caller to take.
 */
struct lp_target_search {
	struct lp_session *session;
	const struct lp_spec_request *request;
	struct lp_target *target; /* the session owns it */
	struct lp_error *failure; /* LP_NOT_FOUND and LP_NO_DEBUG go on to the next target, */
	bool is_settled;	  /* unless this is set */

	size_t tried;
	struct lp_error *first_miss;
};

bool lp_search_next(struct lp_target_search *search);

/* The same search, for a request whose text is a range as lp_resolve_listing() takes it. */
struct lp_error *lp_session_list_lines(struct lp_session *session, const struct lp_spec_request *request,
				       const struct lp_resolve_options *options, struct lp_listing *listing,
				       struct lp_target **target);

/* For a plan that the caller makes. The session takes the plan, whose spec must outlive the session. */
const struct lp_plan_options *lp_session_plan_options(struct lp_session *session);
void lp_session_add_plan(struct lp_session *session, struct lp_plan *plan);

/* Adds a section to the capture's header; it copies both. */
void lp_session_add_section(struct lp_session *session, const char *name, struct lp_bytes bytes);

/*
 * Installs the probes and starts the command; once for each session. Hits go to the sink, which stays the caller's, and
 * into a capture, unless capture_fd is -1; with neither, the events only count. A file is left readable even if the
 * disk fills up or we are killed. From here on a thread of the session's own takes the probes out when the scope ends,
 * even if nobody polls or the sink blocks.
 */
struct lp_error *lp_session_open(struct lp_session *session, struct lp_sink *sink, int capture_fd);

struct lp_error *lp_session_start_command(struct lp_session *session);
int lp_session_command_pid(const struct lp_session *session); /* 0 with none */

/*
 * Feeds the sink with what has come, after waiting for it this long at most; a negative time is the session's choice.
 * False once the scope has ended or something has failed, the sink included.
 */
bool lp_session_poll(struct lp_session *session, int timeout_ms);

/* Of an open session: it polls readable when many hits wait. A few do not wake it, so poll every 40 ms as well. */
int lp_session_fd(const struct lp_session *session);

/* Removes the probes, ends the sink and the command, and returns the first failure since the opening. */
struct lp_error *lp_session_close(struct lp_session *session);

/* Ends the run as soon as it can, or before it starts. Safe from any thread and from a signal handler. */
void lp_session_stop(struct lp_session *session);

/* For Ctrl-Z, in a session with a budget: lifts the probes and then stops this process. As safe as the above. */
void lp_session_suspend(struct lp_session *session);

/* One probe with all its events, a tracepoint or a sampling event. */
struct lp_probe_summary {
	const char *name;
	uint64_t kept, lost;
	bool lost_is_bound;	 /* some of those may have failed its condition, or been another process's */
	const char *why_no_hits; /* with no hit at all: what is known about why; else NULL */
};

enum lp_ending { LP_ENDED_BY_WORKLOAD, LP_ENDED_BY_TIME, LP_ENDED_BY_STOP, LP_ENDED_BY_ERROR };

struct lp_summary {
	LP_VECTOR(struct lp_probe_summary) probes; /* in the order of adding */
	uint64_t kept, lost;
	bool lost_is_bound;
	uint64_t skipped, unwritten; /* of the lost: the kernel passed over a kprobe; the capture had no room */
	double observed;	     /* the share of the time for which the probes were in place */
	char *changed_file;	     /* NULL, or which probed file was first replaced or overwritten, and when */
	bool has_begun;		     /* set-up succeeded, so hits could come */
	bool command_cannot_run, command_was_cut_short;
	enum lp_ending ending;
	int command_status; /* as in a shell: 128 + N for signal N. 0 with no command, or if the session ended it */
};

/* After the closing, or a failed opening. It lives as long as the session. */
const struct lp_summary *lp_session_summary(const struct lp_session *session);

/*
 * Lets a slow sink fall behind for a while without the rings overflowing. It passes a stream on from a thread of its
 * own, and holds up to 32 MiB of it meanwhile. The next sink stays the caller's; it begins and ends in the caller's
 * thread. Its error comes back from a later call.
 */
struct lp_sink *lp_queue_sink_new(struct lp_sink *next);

enum { LP_MAX_STEP_DEPTH = 64 };

/* For a spec that names a function: its entry, its lines and its return. *entry is the plan of the first. */
struct lp_error *lp_session_add_steps(struct lp_session *session, const struct lp_spec_request *request,
				      unsigned int depth, const struct lp_plan **entry);
