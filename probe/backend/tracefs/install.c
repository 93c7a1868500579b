/* Defining a plan's event in the kernel, whole or not at all. */
#include "internal/probe/install.h"

#include <errno.h>

enum { MAX_NAMED_REFUSALS = 5 };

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

static void add_refusal(struct lp_tracefs *tracefs, struct lp_target *target, const struct lp_site *site,
			struct lp_error *failure, struct refusals *refusals)
{
	LP_SCOPED(lp_error) *err = failure;

	if (refusals->count++ >= MAX_NAMED_REFUSALS)
		return;
	lp_text_add(&refusals->list, refusals->list.size ? "\n" : "");
	lp_target_explain_refusal(target, tracefs, site, err->system_errno, &refusals->list);
	if (!refusals->first)
		refusals->first = LP_TAKE(err);
}

static struct lp_error *define_sites(struct lp_tracefs *tracefs, struct lp_target *target,
				     const struct lp_planned_event *event, bool *is_defined)
{
	LP_SCOPED(refusals) refusals = { 0 };

	/* Defining it again would add our sites to somebody else's event. */
	if (lp_tracefs_has_event(tracefs, (struct lp_event_name){ event->group, event->name }))
		return lp_error_new(LP_EXISTS, "the event %s:%s exists", event->group, event->name);
	LP_EACH(site, &event->sites) {
		LP_SCOPED_FREE char *definition = lp_definition_of(target, event, site);

		lp_notice(target->notices, LP_DETAIL, "defining %s", definition);
		struct lp_error *err = lp_tracefs_define(tracefs, lp_target_probe_kind(target), definition);

		if (!err)
			*is_defined = true;
		else if (lp_target_probe_kind(target) == LP_KPROBE && is_about_place(err, definition))
			add_refusal(tracefs, target, site->site, err, &refusals);
		else
			return err;
	}
	if (refusals.count > MAX_NAMED_REFUSALS)
		lp_text_printf(&refusals.list, "\nand %zu more", refusals.count - MAX_NAMED_REFUSALS);
	if (!*is_defined)
		return lp_error_hint(LP_TAKE(refusals.first), "%s", lp_text_string(&refusals.list));
	if (refusals.count)
		lp_notice(target->notices, LP_WARNING,
			  "the kernel refused %zu of the %zu sites of %s, whose hits will be missing:\n%s",
			  refusals.count, event->sites.count, event->name, lp_text_string(&refusals.list));
	return NULL;
}

struct lp_error *lp_event_define(struct lp_tracefs *tracefs, struct lp_target *target,
				 const struct lp_planned_event *event)
{
	bool is_defined = false;
	struct lp_error *err = define_sites(tracefs, target, event, &is_defined) ?: lp_target_check_unchanged(target);

	if (err && is_defined)
		lp_error_free(lp_tracefs_remove(tracefs, lp_target_probe_kind(target), event->group, event->name));
	return err;
}

struct lp_error *lp_trigger_define(struct lp_installation *installation, const struct lp_planned_event *event,
				   struct lp_recorded_event wanted, const struct lp_backend_host *host,
				   struct lp_trigger **ret)
{
	LP_SCOPED(lp_text) format = { 0 };
	const struct lp_site **sites = LP_ARENA_ARRAY(&installation->arena, const struct lp_site *, event->sites.count);

	for (size_t i = 0; i < event->sites.count; i++)
		sites[i] = event->sites.items[i].site;
	LP_TRY(lp_event_define(host->tracefs, installation->target, event));

	struct lp_trigger *trigger =
		LP_PUSH(&installation->triggers, { .name = { event->group, event->name },
						   .is_kprobe = lp_target_is_in_kernel(installation->target),
						   .is_return = sites[0]->kind == LP_SITE_RETURN,
						   .sites = sites,
						   .site_count = event->sites.count });

	LP_TRY(lp_tracefs_format(host->tracefs, trigger->name, &trigger->id, &format));
	trigger->format = lp_arena_strdup(&installation->arena, lp_text_string(&format));
	wanted.attr.config = trigger->id;
	trigger->on_threads = lp_recorder_add_event(host->recorder, &wanted);
	/* Closing the last descriptor takes tens of milliseconds, in which other probes would stay in the target. */
	trigger->holders[0] = lp_trigger_add_holder(trigger, host->recorder);
	*ret = trigger;
	return NULL;
}

struct lp_recorded_event *lp_trigger_add_holder(const struct lp_trigger *trigger, struct lp_recorder *recorder)
{
	struct lp_recorded_event holder = { trigger->on_threads->attr, trigger->on_threads->name,
					    .is_opened_once = true };

	holder.attr.inherit = holder.attr.enable_on_exec = false;
	return lp_recorder_add_event(recorder, &holder);
}
