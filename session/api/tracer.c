/* The public ways to get hits: from a live session, and from a capture. */
#include "lineprobe/lineprobe.h"

#include "internal/report/analysis.h"
#include "internal/session/session.h"

#include <limits.h>

/* Passes hits to the caller's function until it has had enough. */
struct relay {
	struct lp_visitor visitor;
	lp_hit_callback *callback;
	void *context;
	struct lp_session *session; /* to stop; NULL for a capture */
	bool is_done;
};

struct lp_tracer {
	struct lp_session *session;
	struct lp_arena arena; /* what the session borrows */
	int pid;
	LP_VECTOR(const struct lp_plan *) plans; /* but for those that were removed */
	struct relay relay;
	struct lp_analysis *analysis; /* NULL until it is opened */
};

LP_DEFINE_SCOPED(lp_tracer)

static const struct lp_analysis_options with_frames = { .symbols = { .lines = true, .inlines = true }, .threads = 1 };

static struct lp_error *relay_hit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct relay *relay = (struct relay *)visitor;

	if (relay->is_done || relay->callback(hit, relay->context))
		return NULL;
	relay->is_done = true;
	if (!relay->session)
		return lp_error_new(LP_SYSTEM, "the walk was ended early");
	lp_session_stop(relay->session);
	return NULL;
}

static struct relay make_relay(lp_hit_callback *callback, void *context, struct lp_session *session)
{
	return (struct relay){ { .visit = relay_hit, .needs_time_order = true }, callback, context, session, false };
}

static struct lp_error *start(struct lp_tracer *taken, struct lp_session_scope scope, unsigned int flags,
			      struct lp_tracer **ret)
{
	LP_SCOPED(lp_tracer) *tracer = taken;
	const struct lp_session_options options = {
		.scope = scope,
		.stacks = flags & LP_TRACER_STACKS ? LP_STACKS_UNWOUND : LP_STACKS_NONE,
		.budget = flags & LP_TRACER_BUDGET ? LP_USUAL_BUDGET : 0,
		.takes_late_probes = true,
	};

	if (flags & ~(unsigned int)(LP_TRACER_STACKS | LP_TRACER_BUDGET))
		return lp_error_new(LP_USAGE, "this version of liblineprobe does not know the tracer flags %#x", flags);
	LP_TRY(lp_session_new(&options, &tracer->session));
	*ret = LP_TAKE(tracer);
	return NULL;
}

struct lp_error *lp_tracer_for_command(char *const *command, unsigned int flags, struct lp_tracer **ret)
{
	size_t count = 0;

	while (command[count])
		count++;
	if (!count)
		return lp_error_new(LP_USAGE, "the command is empty");

	struct lp_tracer *tracer = LP_NEW(struct lp_tracer);
	char **copy = LP_ARENA_ARRAY(&tracer->arena, char *, count + 1);

	for (size_t i = 0; i < count; i++)
		copy[i] = lp_arena_strdup(&tracer->arena, command[i]);
	return start(tracer, (struct lp_session_scope){ .command = copy }, flags, ret);
}

struct lp_error *lp_tracer_for_process(int pid, unsigned int flags, struct lp_tracer **ret)
{
	struct lp_tracer *tracer = LP_NEW(struct lp_tracer);

	tracer->pid = pid;
	return start(tracer, (struct lp_session_scope){ .pids = { &tracer->pid, 1, 1 } }, flags, ret);
}

void lp_tracer_free(struct lp_tracer *tracer)
{
	if (!tracer)
		return;
	tracer->relay.is_done = true;
	if (tracer->session)
		lp_error_free(lp_session_close(tracer->session));
	lp_analysis_free(tracer->analysis);
	lp_session_free(tracer->session);
	LP_RELEASE(&tracer->plans);
	lp_arena_release(&tracer->arena);
	free(tracer);
}

struct lp_error *lp_tracer_add_probe(struct lp_tracer *tracer, const struct lp_spec *spec, const char *path,
				     const char **event)
{
	const struct lp_spec_request request = {
		.text = lp_arena_strdup(&tracer->arena, spec->text),
		.has_target = path != NULL,
		.target = { .kind = LP_TARGET_FILE, .path = lp_arena_strdup(&tracer->arena, path) },
	};
	const struct lp_plan *plan;

	LP_TRY(lp_session_add_spec(tracer->session, &request, &plan));
	LP_PUSH(&tracer->plans, plan);
	*event = plan->name;
	return NULL;
}

struct lp_error *lp_tracer_add(struct lp_tracer *tracer, const struct lp_spec *spec, const char *path)
{
	const char *event;

	return lp_tracer_add_probe(tracer, spec, path, &event);
}

struct lp_error *lp_tracer_remove_probe(struct lp_tracer *tracer, const char *event)
{
	LP_EACH(plan, &tracer->plans) {
		if (strcmp((*plan)->name, event) != 0)
			continue;
		LP_TRY(lp_session_remove(tracer->session, *plan));
		*plan = tracer->plans.items[--tracer->plans.count];
		return NULL;
	}
	return lp_error_new(LP_NOT_FOUND, "this tracer has no probe '%s'", event);
}

struct lp_error *lp_tracer_open(struct lp_tracer *tracer, lp_hit_callback *callback, void *context)
{
	struct lp_sink *sink;

	if (tracer->analysis)
		return lp_error_hint(lp_error_new(LP_USAGE, "this tracer has run already"), "make a new one");
	tracer->relay = make_relay(callback, context, tracer->session);
	LP_TRY(lp_analysis_live(&with_frames, &tracer->relay.visitor, &tracer->analysis, &sink));
	return lp_session_open(tracer->session, sink, -1);
}

bool lp_tracer_poll(struct lp_tracer *tracer, unsigned int timeout_ms)
{
	return lp_session_poll(tracer->session, (int)LP_MIN(timeout_ms, (unsigned int)INT_MAX));
}

struct lp_error *lp_tracer_close(struct lp_tracer *tracer)
{
	return lp_session_close(tracer->session);
}

struct lp_error *lp_tracer_run(struct lp_tracer *tracer, lp_hit_callback *callback, void *context)
{
	LP_TRY(lp_tracer_open(tracer, callback, context));
	while (lp_tracer_poll(tracer, UINT_MAX))
		continue;
	return lp_tracer_close(tracer);
}

void lp_tracer_stop(struct lp_tracer *tracer)
{
	lp_session_stop(tracer->session);
}

uint64_t lp_tracer_get_lost(const struct lp_tracer *tracer)
{
	return lp_session_summary(tracer->session)->lost;
}

double lp_tracer_get_observed(const struct lp_tracer *tracer)
{
	return lp_session_summary(tracer->session)->observed;
}

int lp_tracer_get_status(const struct lp_tracer *tracer)
{
	return lp_session_summary(tracer->session)->command_status;
}

struct lp_error *lp_capture_for_each_hit(const char *path, lp_hit_callback *callback, void *context, uint64_t *lost)
{
	const struct lp_strings paths = { &path, 1, 1 };
	struct relay relay = make_relay(callback, context, NULL);
	LP_SCOPED(lp_analysis) *analysis = NULL;

	LP_TRY(lp_analysis_open(&paths, &with_frames, &analysis));
	if (lost)
		*lost = analysis->lost;

	LP_SCOPED(lp_error) *err = lp_analysis_walk(analysis, &relay.visitor);

	if (relay.is_done)
		return NULL;
	if (!err && analysis->captures.items[0]->is_damaged)
		return lp_error_hint(
			lp_error_new(LP_CORRUPT, "%s is damaged or cut short, so hits may be missing", path),
			"'lineprobe report --stats' on it says where");
	return LP_TAKE(err);
}
