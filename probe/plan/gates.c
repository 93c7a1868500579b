/* Whether the kernel can follow a call from its entry to its end, and the gate by which it does. */
#include "planner.h"

enum { ABOVE_ADDRESSES = 56 };

/* A helper that fires ahead of the entry cannot know yet whether its call is wanted. */
static bool precedes_entry(const struct lp_site *helper, const struct lp_plan *entry)
{
	return helper->kind == LP_SITE_ENTRY &&
	       LP_ANY(site, &entry->sites,
		      site->function_entry == helper->function_entry && site->link_address != helper->link_address);
}

static bool can_compute(const struct lp_planner *planner, const struct lp_site *site, const struct lp_term *term)
{
	return !term ||
	       (!term->needs_entry && !lp_term_reads_vectors(term) && lp_planner_can_compute(planner, site, term));
}

/* False if the kernel could not work it out. An inlined call shares the frame of another, which it must not end. */
static bool make_gate(struct lp_planner *planner, struct lp_draft *draft, enum lp_gate_role role,
		      const struct lp_plan *entry)
{
	const struct lp_site *site = draft->site;
	struct lp_scope scope = lp_planner_scope(planner, site);
	struct lp_gate *gate = &draft->gate;

	*gate = (struct lp_gate){ role, (uintptr_t)entry, lp_scope_goroutine(&scope),
				  .frame = role == LP_GATE_CHECKS ? NULL : lp_scope_frame(&scope),
				  .wanted = role == LP_GATE_OPENS ? draft->verdict : NULL };
	if (role == LP_GATE_OPENS && site->frames.count > 1)
		gate->frame = lp_term_with(scope.arena, LP_TERM_ADD, gate->frame,
					   (site->frames.count - 1) << ABOVE_ADDRESSES);
	return can_compute(planner, site, gate->frame) && can_compute(planner, site, gate->wanted);
}

/* Whether each hit is sure to be what its plan is for. A spurious one could close the gate in the middle of a call. */
static bool is_plain(const struct lp_planner *planner, const struct lp_draft *draft, enum lp_gate_role role)
{
	return !planner->is_of_coroutine && !draft->is_helper && !draft->site->landings.count &&
	       (!draft->condition || role == LP_GATE_OPENS);
}

static bool gate_drafts(struct lp_planner *planner, enum lp_gate_role role, const struct lp_plan *entry)
{
	LP_EACH(it, &planner->drafts) {
		struct lp_draft *draft = *it;

		if (draft->is_helper &&
		    (!draft->is_needed || (role == LP_GATE_CHECKS && precedes_entry(draft->site, entry))))
			continue;
		if ((role != LP_GATE_CHECKS && !is_plain(planner, draft, role)) ||
		    !make_gate(planner, draft, role, entry))
			return false;
	}
	return true;
}

bool lp_planner_add_gate(struct lp_planner *planner, const struct lp_plan *plan)
{
	enum lp_gate_role role = planner->options->gate_role;
	const struct lp_plan *entry = role == LP_GATE_OPENS ? plan : planner->options->gate_opener;

	if (!role || !planner->backend->runs_programs ||
	    (entry != plan && (!entry->is_gated || entry->target != plan->target)))
		return false;
	/* The reader of `steps` follows each call itself, so there a gate that is never closed only saves less. */
	return gate_drafts(planner, role, entry) ||
	       (plan->spec->steps.part == LP_STEPS_END && gate_drafts(planner, LP_GATE_CHECKS, entry));
}

static void remove_gate(struct lp_plan *plan)
{
	if (!plan)
		return;
	plan->is_gated = false;
	LP_EACH(event, &plan->events)
		LP_EACH(planned, &event->sites)
			planned->gate = (struct lp_gate){ 0 };
}

void lp_settle_gate(struct lp_plan *entry, struct lp_plan *lines, struct lp_plan *end)
{
	if (entry->is_gated && (!lines || lines->is_gated) && (!end || end->is_gated))
		return;
	remove_gate(entry);
	remove_gate(lines);
	remove_gate(end);
	lp_notice(entry->target->notices, LP_DETAIL, "the kernel cannot follow the calls of %s, so the reader chooses",
		  entry->name);
}
