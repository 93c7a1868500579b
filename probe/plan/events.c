/* From layouts to a plan's events and its catalog. */
#include "layout.h"

#include "internal/base/string.h"

/* The same term over the event's arguments instead of the draft's fetches. */
static const struct lp_term *renumber(struct lp_arena *arena, const struct lp_draft *draft, const struct lp_term *term)
{
	if (!term || (!term->a && term->kind != LP_TERM_FETCHED && term->kind != LP_TERM_LENGTH))
		return term;

	struct lp_term copy = *term;

	if (!term->a)
		copy.number = (term->moment == LP_NOW ? draft : draft->helper)->fetches.items[term->number].slot;
	copy.a = renumber(arena, draft, term->a);
	copy.b = renumber(arena, draft, term->b);
	copy.c = renumber(arena, draft, term->c);
	return lp_arena_copy(arena, &copy, sizeof(copy));
}

static void renumber_recipe(struct lp_arena *arena, const struct lp_draft *draft, struct lp_recipe *recipe)
{
	recipe->term = renumber(arena, draft, recipe->term);
	recipe->extra = renumber(arena, draft, recipe->extra);
	recipe->when = renumber(arena, draft, recipe->when);
	for (size_t i = 0; i < recipe->count; i++)
		renumber_recipe(arena, draft, &recipe->items[i]);
}

/* Readers of a payload skip the fields that start as the kernel's own do. */
static const char *argument_stem(struct lp_arena *arena, const char *field)
{
	bool looks_reserved = lp_starts_with(field, "common_") || lp_starts_with(field, "__probe_");

	return looks_reserved ? lp_arena_format(arena, "v_%s", field) : field;
}

static void name_arguments(struct lp_arena *arena, const struct lp_event_layout *layout, struct lp_strings *names)
{
	LP_SCOPED(lp_map) taken = { 0 };

	LP_EACH(slot, &layout->slots)
		LP_PUSH(names,
			lp_take_name(&taken, "", argument_stem(arena, slot->model.field),
				     lp_slot_is_plain(layout, slot) ? "" : "__raw", LP_MAX_ARGUMENT_NAME, arena));
	if (layout->drafts.count > 1)
		LP_PUSH(names, lp_take_name(&taken, "", "site", "__raw", LP_MAX_ARGUMENT_NAME, arena));
}

static void note_gap(struct lp_plan *plan, struct lp_planned_site *site, const char *field, const char *reason)
{
	struct lp_gap *gap = LP_FIND(known, &plan->gaps, strcmp(known->field, field) == 0)
				     ?: LP_PUSH(&plan->gaps, { field, reason, 0 });

	gap->site_count++;
	LP_PUSH(&site->unavailable, field);
	LP_PUSH(&site->reasons, reason);
}

static struct lp_planned_site plan_site(struct lp_plan *plan, const struct lp_planned_event *event,
					const struct lp_event_layout *layout, size_t index)
{
	struct lp_arena *arena = &plan->arena;
	const struct lp_draft *draft = layout->drafts.items[index];
	size_t count = event->argument_names.count;
	struct lp_fetch *fetches = LP_ARENA_ARRAY(arena, struct lp_fetch, count);

	for (size_t i = 0; i < layout->slots.count; i++) {
		fetches[i] = layout->slots.items[i].model.fetch;
		fetches[i].term = NULL;
	}
	LP_EACH(fetch, &draft->fetches)
		fetches[fetch->slot] = fetch->fetch;
	if (layout->end_mark)
		fetches[layout->end_mark - 1].term =
			lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_RAW, .text = "$comm", .is_mapped = true });
	if (count > layout->slots.count)
		fetches[count - 1] = (struct lp_fetch){ LP_FETCH_NUMBER, lp_term_constant(arena, index), 4, 0, "u32" };

	struct lp_planned_site site = { .site = draft->site,
					.carries = lp_arena_copy(arena, draft->carries.items,
								 draft->carries.count * sizeof(struct lp_carry)),
					.carry_count = draft->carries.count,
					.fetches = fetches,
					.gate = draft->gate,
					.condition = draft->condition,
					.recorded_condition = draft->recipes.condition };

	for (size_t i = 0; i < draft->recipes.fields.count; i++) {
		const char *reason = lp_recipe_unavailable(&draft->recipes.fields.items[i]);

		if (reason)
			note_gap(plan, &site, draft->recipes.fields.items[i].name, reason);
	}
	return site;
}

static size_t byte_room(const struct lp_plan *plan, const struct lp_event_layout *layout)
{
	bool is_kprobe = plan->target->kind != LP_TARGET_FILE;
	size_t room = LP_UPROBE_BUFFER - (layout->drafts.count > 1 ? sizeof(uint32_t) : 0);

	if (plan->backend->runs_programs)
		return 0;
	if (is_kprobe)
		room = LP_MAX_STRING;
	LP_EACH(slot, &layout->slots) {
		bool is_block = slot->model.fetch.kind == LP_FETCH_BLOCK;

		if (is_kprobe && is_block)
			room += lp_fetch_bytes(&slot->model.fetch);
		else if (!is_kprobe && !is_block)
			room -= lp_fetch_bytes(&slot->model.fetch);
	}
	return room;
}

static void add_event(struct lp_plan *plan, const struct lp_event_layout *layout, const char *group, const char *name,
		      bool is_lasting)
{
	struct lp_arena *arena = &plan->arena;
	const struct lp_draft *first = layout->drafts.items[0];
	struct lp_planned_event *event =
		LP_PUSH(&plan->events,
			{ .group = group, .name = name, .is_helper = first->is_helper, .is_lasting = is_lasting });
	struct lp_catalog_site *sites = LP_ARENA_ARRAY(arena, struct lp_catalog_site, layout->drafts.count);

	name_arguments(arena, layout, &event->argument_names);
	for (size_t i = 0; i < layout->drafts.count; i++) {
		struct lp_draft *draft = layout->drafts.items[i];

		renumber_recipe(arena, draft, &draft->recipes.fields);
		draft->recipes.condition = renumber(arena, draft, draft->recipes.condition);
		draft->recipes.frame = renumber(arena, draft, draft->recipes.frame);
		draft->recipes.goroutine = renumber(arena, draft, draft->recipes.goroutine);
		draft->recipes.unsaved_return = renumber(arena, draft, draft->recipes.unsaved_return);
		LP_PUSH(&event->sites, plan_site(plan, event, layout, i));
		sites[i] = (struct lp_catalog_site){ draft->site->kind, draft->site->link_address, draft->site->frames,
						     &draft->recipes };
	}
	if (plan->action == LP_ACTION_COUNT)
		return;

	struct lp_catalog_event entry = { .group = group,
					  .name = name,
					  .probe = plan->catalog.probes.items[0],
					  .is_helper = first->is_helper,
					  .sites = sites,
					  .site_count = layout->drafts.count,
					  .end_mark = layout->end_mark,
					  .byte_room = byte_room(plan, layout) };

	LP_PUSH(&plan->catalog.events, lp_arena_copy(arena, &entry, sizeof(entry)));
}

static void add_probe(const struct lp_planner *planner, struct lp_plan *plan)
{
	LP_SCOPED(lp_map) seen = { 0 };
	LP_SCOPED_FREE struct lp_strings names = { 0 };
	struct lp_catalog_probe *probe = LP_ARENA_NEW(&plan->arena, struct lp_catalog_probe);

	plan->sites.doubt = plan->sites.doubt ?: planner->unguarded;
	*probe = (struct lp_catalog_probe){ .name = plan->name,
					    .spec = plan->spec->text,
					    .message = plan->spec->message,
					    .path = plan->target->name,
					    .doubt = plan->sites.doubt,
					    .tells_calls = plan->spec->tells_calls };
	if (plan->target->binary)
		probe->build_id = *lp_binary_build_id(plan->target->binary);
	LP_EACH(draft, &planner->drafts) {
		probe->needs_pairing |= (*draft)->helper || (*draft)->recipes.guard_role;
		probe->has_condition |=
			(*draft)->recipes.condition || ((*draft)->recipes.guard_role && !(*draft)->is_helper);
		for (size_t i = 0; i < (*draft)->recipes.fields.count; i++) {
			const char *name = (*draft)->recipes.fields.items[i].name;

			if (lp_map_add(&seen, name, strlen(name)))
				LP_PUSH(&names, name);
		}
	}
	probe->field_names = LP_ARENA_ITEMS(&plan->arena, &names);
	probe->field_count = names.count;
	LP_PUSH(&plan->catalog.probes, probe);
}

void lp_plan_make_events(struct lp_planner *planner, struct lp_plan *plan)
{
	LP_SCOPED(lp_layouts) layouts = { 0 };
	LP_SCOPED(lp_map) own_names = { 0 };
	struct lp_map *taken = planner->options->taken ?: &own_names;
	const char *group = lp_plan_group(plan, planner->options, &plan->arena), *suffix = "";
	const char *stem = plan->spec ? lp_plan_stem(plan, &plan->arena, &suffix) : "lines";

	plan->name = lp_take_name(taken, group, stem, suffix, LP_MAX_EVENT_NAME, &plan->arena);
	if (plan->action == LP_ACTION_RECORD)
		add_probe(planner, plan);
	lp_layouts_make(planner, &layouts);
	LP_EACH(layout, &layouts) {
		const char *name = plan->name;

		if (layout != layouts.items)
			name = lp_take_name(taken, group, name, layout->drafts.items[0]->is_helper ? "__entry" : "",
					    LP_MAX_EVENT_NAME, &plan->arena);
		add_event(plan, layout, group, name, !planner->options->session_group);
	}
}
