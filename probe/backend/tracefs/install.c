/* Putting a plan's events into the kernel, all or none. */
#include "internal/probe/install.h"

#include "internal/base/string.h"

#include <errno.h>

enum {
	MAX_NAMED_REFUSALS = 5,
	FEWEST_PENDING_RETURNS = 64,
	MOST_PENDING_RETURNS = 4096, /* the kernel's limit for one site */
	PENDING_RETURNS_OF_EVENT = 16 * MOST_PENDING_RETURNS,
};

static enum lp_probe_kind kind_of(const struct lp_plan *plan)
{
	return lp_target_is_in_kernel(plan->target) ? LP_KPROBE : LP_UPROBE;
}

/* The kernel's caret tells a fault of the place from one of the arguments. A notrace function is not logged. */
static bool is_about_place(const struct lp_error *err, const char *definition)
{
	size_t place = strcspn(definition, " ") + 1;

	return err->cause == LP_REFUSED && err->system_errno != EEXIST &&
	       err->column <= place + strcspn(definition + place, " ");
}

struct refusals {
	struct lp_error *first;
	struct lp_text list;
	size_t count;
};

static void refusals_release(struct refusals *refusals)
{
	lp_error_free(refusals->first);
	lp_text_release(&refusals->list);
}
LP_DEFINE_SCOPED_VALUE(refusals)

static void add_refusal(struct lp_tracefs *tracefs, const struct lp_plan *plan, const struct lp_site *site,
			struct lp_error *failure, struct refusals *refusals)
{
	LP_SCOPED(lp_error) *err = failure;

	if (refusals->count++ >= MAX_NAMED_REFUSALS)
		return;
	lp_text_add(&refusals->list, refusals->list.size ? "\n" : "");
	lp_target_explain_refusal(plan->target, tracefs, site, err->system_errno, &refusals->list);
	if (!refusals->first)
		refusals->first = LP_TAKE(err);
}

/*
 * By default a kretprobe follows only ten or so calls at once, among all processes, and skips the rest. A function that
 * sleeps soon has more. A lasting probe keeps the definition that `probe -D` shows.
 */
static char *definition_of(const struct lp_plan *plan, const struct lp_planned_event *event,
			   const struct lp_planned_site *site, enum lp_install_purpose purpose)
{
	size_t pending = LP_MIN(PENDING_RETURNS_OF_EVENT / event->sites.count, (size_t)MOST_PENDING_RETURNS);

	if (purpose == LP_TO_LAST || kind_of(plan) != LP_KPROBE || !lp_starts_with(site->definition, "r:") ||
	    pending < FEWEST_PENDING_RETURNS)
		return lp_strdup(site->definition);
	return lp_format("r%zu%s", pending, site->definition + strlen("r"));
}

static struct lp_error *install_event(struct lp_tracefs *tracefs, const struct lp_plan *plan,
				      const struct lp_planned_event *event, enum lp_install_purpose purpose,
				      bool *is_defined)
{
	LP_SCOPED(refusals) refusals = { 0 };

	/* Defining it again would add our sites to somebody else's event. */
	if (lp_tracefs_has_event(tracefs, (struct lp_event_name){ event->group, event->name }))
		return lp_error_new(LP_EXISTS, "the event %s:%s exists", event->group, event->name);
	LP_EACH(site, &event->sites) {
		LP_SCOPED_FREE char *definition = definition_of(plan, event, site, purpose);

		lp_notice(plan->target->notices, LP_DETAIL, "defining %s", definition);
		struct lp_error *err = lp_tracefs_define(tracefs, kind_of(plan), definition);

		if (!err)
			*is_defined = true;
		else if (kind_of(plan) == LP_KPROBE && is_about_place(err, definition))
			add_refusal(tracefs, plan, site->site, err, &refusals);
		else
			return err;
	}
	if (refusals.count > MAX_NAMED_REFUSALS)
		lp_text_printf(&refusals.list, "\nand %zu more", refusals.count - MAX_NAMED_REFUSALS);
	if (!*is_defined)
		return lp_error_hint(LP_TAKE(refusals.first), "%s", lp_text_string(&refusals.list));
	if (refusals.count)
		lp_notice(plan->target->notices, LP_WARNING,
			  "the kernel refused %zu of the %zu sites of %s, whose hits will be missing:\n%s",
			  refusals.count, event->sites.count, event->name, lp_text_string(&refusals.list));
	return NULL;
}

static struct lp_error *remove_events(struct lp_tracefs *tracefs, const struct lp_plan *plan, size_t count)
{
	struct lp_error *first_failure = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct lp_planned_event *event = &plan->events.items[i];
		LP_SCOPED(lp_error) *err = lp_tracefs_remove(tracefs, kind_of(plan), event->group, event->name);

		if (!first_failure)
			first_failure = LP_TAKE(err);
	}
	return first_failure;
}

struct lp_error *lp_plan_install(struct lp_tracefs *tracefs, const struct lp_plan *plan,
				 enum lp_install_purpose purpose)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		bool is_defined = false;
		struct lp_error *err = install_event(tracefs, plan, &plan->events.items[i], purpose, &is_defined);

		if (!err)
			err = lp_target_check_unchanged(plan->target);
		if (err) {
			lp_error_free(remove_events(tracefs, plan, i + is_defined));
			return err;
		}
	}
	return NULL;
}

struct lp_error *lp_plan_uninstall(struct lp_tracefs *tracefs, const struct lp_plan *plan)
{
	return remove_events(tracefs, plan, plan->events.count);
}
