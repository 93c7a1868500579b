/* Adding lasting probes, all of them or none. */
#include "modes.h"

#include "internal/base/escape.h"

#include <signal.h>

struct addition {
	struct lp_tracefs *tracefs; /* NULL in a dry run that has no privilege */
	struct lp_plans plans;
};

static void addition_release(struct addition *addition)
{
	LP_EACH(plan, &addition->plans)
		lp_plan_free(*plan);
	LP_RELEASE(&addition->plans);
	lp_tracefs_free(addition->tracefs);
}
LP_DEFINE_SCOPED_VALUE(addition)

static struct lp_error *take_existing_names(struct lp_tracefs *tracefs, struct lp_map *taken)
{
	LP_SCOPED(lp_defined_sites) sites = { 0 };

	LP_TRY(lp_tracefs_list(tracefs, &sites));
	LP_EACH(site, &sites)
		lp_map_intern(taken, lp_arena_format(&sites.arena, "%s/%s", site->event.group, site->event.name));
	return NULL;
}

static struct lp_error *check_names_are_free(struct lp_tracefs *tracefs, const struct lp_plan *plan)
{
	LP_EACH(event, &plan->events)
		if (lp_tracefs_has_event(tracefs, (struct lp_event_name){ event->group, event->name }))
			return lp_error_hint(
				lp_error_new(LP_EXISTS, "the event %s:%s already exists", event->group, event->name),
				"delete it with -d, add another beside it with -f, or name this one: NAME=SPEC");
	return NULL;
}

static struct lp_error *plan_all(struct probe_command *command, struct addition *addition)
{
	if (addition->tracefs && command->force)
		LP_TRY(take_existing_names(addition->tracefs, &command->taken));
	probe_expect_names(command);
	LP_EACH(request, &command->targets.specs) {
		struct lp_plan **plan = LP_PUSH(&addition->plans, NULL);

		LP_TRY(probe_plan(command, request, plan));
		LP_TRY(lp_target_check_none_can_spin((*plan)->target, "with a lasting probe"));
		if (addition->tracefs)
			LP_TRY(check_names_are_free(addition->tracefs, *plan));
	}
	return NULL;
}

/* A signal waits until the probes are all there or all gone. */
static struct lp_error *install_all(struct addition *addition)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	struct lp_error *err = lp_lasting_add(addition->tracefs, &addition->plans);

	sigprocmask(SIG_SETMASK, &before, NULL);
	return err;
}

static void write_added(struct probe_command *command, const struct lp_plan *plan)
{
	LP_SCOPED(lp_text) copies = { 0 };
	struct lp_text *out = &command->cli->out;

	lp_text_printf(out, "%s %s:%s in ", command->dry_run ? "Would add" : "Added", plan->events.items[0].group,
		       plan->name);
	lp_text_safe(out, plan->target->name);
	lp_sites_describe(plan->target, &plan->sites, &copies);
	lp_text_safef(out, "\n  %s\n", lp_text_string(&copies));
	for (size_t i = 1; i < plan->events.count; i++) {
		const struct lp_planned_event *event = &plan->events.items[i];

		lp_text_printf(out, "  with %s:%s, for %s\n", event->group, event->name,
			       event->is_helper ? "values on entry, and for dropping extra hits"
						: "sites that need an event of their own");
	}
}

static struct lp_error *report(struct probe_command *command, const struct lp_plans *plans)
{
	const struct lp_notices *notices = &command->cli->notices;

	LP_EACH(plan, plans) {
		if (command->is_json)
			probe_write_plan_json(&command->cli->out, *plan);
		else if (!command->cli->quiet)
			write_added(command, *plan);
		LP_TRY(cli_flush(command->cli));
		probe_warn_of_gaps(command, *plan);
		if ((*plan)->spec->condition)
			lp_notice(
				notices, LP_NOTE,
				"%s: the condition is applied by 'lineprobe record -e'; perf and trace-cmd see every hit",
				(*plan)->name);
	}
	if (!command->dry_run)
		lp_notice(notices, LP_NOTE,
			  "record it with 'lineprobe record -e %s:%s -- COMMAND', or with perf or trace-cmd",
			  plans->items[0]->events.items[0].group, plans->items[0]->name);
	return NULL;
}

struct lp_error *probe_add(struct probe_command *command)
{
	LP_SCOPED(addition) addition = { 0 };
	LP_SCOPED(lp_error) *no_tracefs = lp_tracefs_open(&addition.tracefs);

	/* A mistake in a spec is told first: it would still be there under sudo. */
	command->is_adding = true;
	LP_TRY(plan_all(command, &addition));
	if (!command->dry_run)
		LP_TRY(LP_TAKE(no_tracefs) ?: install_all(&addition));
	return report(command, &addition.plans);
}
