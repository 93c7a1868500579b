/* Sharing events among sites. Closing an event takes the kernel 50 ms and a site costs nothing, so few is fast. */
#include "layout.h"

/* Numbers and strings have cheap stand-ins where a site lacks them, and blocks do not. */
static void write_key(const struct lp_draft *draft, struct lp_text *key)
{
	lp_text_printf(key, "%d%d", draft->site->kind == LP_SITE_RETURN, draft->is_helper);
	if (draft->site->other_file) /* an event is in one file, so that it can be taken out before that is rewritten */
		lp_text_add(key, lp_binary_name(draft->site->other_file));
	for (size_t i = 0; i < draft->recipes.fields.count; i++) {
		lp_text_char(key, ' ');
		lp_text_add(key, draft->recipes.fields.items[i].name);
	}
	LP_EACH(fetch, &draft->fetches)
		if (fetch->fetch.kind == LP_FETCH_BLOCK)
			lp_text_printf(key, " %s:%s:%d", fetch->field, fetch->fetch.type, fetch->role);
}

static size_t rank_of(const struct lp_draft *draft, const char *field)
{
	size_t rank = 0;

	while (rank < draft->recipes.fields.count && strcmp(draft->recipes.fields.items[rank].name, field) != 0)
		rank++;
	return rank;
}

static struct lp_slot *slot_for(struct lp_event_layout *layout, const struct lp_draft *draft,
				const struct lp_draft_fetch *fetch)
{
	LP_EACH(slot, &layout->slots) {
		if (slot->last_user != draft && slot->model.role == fetch->role &&
		    slot->model.fetch.kind == fetch->fetch.kind &&
		    strcmp(slot->model.fetch.type, fetch->fetch.type) == 0 &&
		    (draft->is_helper || strcmp(slot->model.field, fetch->field) == 0))
			return slot;
	}
	return LP_PUSH(&layout->slots, { .model = *fetch, .field_rank = rank_of(draft, fetch->field) });
}

/* False if the event would pass the kernel's limits; the layout is then as it was. A first draft always fits. */
static bool join(struct lp_event_layout *layout, struct lp_draft *draft)
{
	size_t old_count = layout->slots.count, bytes = 0, width = 0;
	size_t room = LP_MIN(layout->room, draft->room);

	LP_EACH(fetch, &draft->fetches) {
		struct lp_slot *slot = slot_for(layout, draft, fetch);

		slot->last_user = draft;
		fetch->slot = slot - layout->slots.items;
		width += LP_MAX(fetch->width, slot->width) - slot->width;
	}
	LP_EACH(slot, &layout->slots) {
		bytes += lp_fetch_bytes(&slot->model.fetch);
		width += slot->width;
	}
	if (layout->drafts.count &&
	    (layout->slots.count > LP_MAX_FETCHES || bytes > LP_MAX_FIXED_BYTES || width > room)) {
		layout->slots.count = old_count;
		return false;
	}
	LP_EACH(fetch, &draft->fetches) {
		struct lp_slot *slot = &layout->slots.items[fetch->slot];

		slot->width = LP_MAX(slot->width, fetch->width);
		slot->user_count++;
	}
	layout->room = room;
	LP_PUSH(&layout->drafts, draft);
	return true;
}

static void place(struct lp_layouts *layouts, struct lp_map *keys, struct lp_draft *draft)
{
	LP_SCOPED(lp_text) text = { 0 };

	write_key(draft, &text);

	const char *key = lp_map_intern(keys, lp_text_string(&text));

	LP_EACH(layout, layouts) {
		if (layout->key == key && join(layout, draft))
			return;
	}
	join(LP_PUSH(layouts, { .key = key, .room = SIZE_MAX }), draft);
}

static void order_slots(struct lp_event_layout *layout)
{
	size_t argument_of[LP_MAX_ARGUMENTS];

	for (size_t i = 0; i < layout->slots.count; i++)
		layout->slots.items[i].model.slot = i;
	/* The fields come in the spec's order, and then the witnesses. */
	LP_SORT_BY(slot, &layout->slots, slot->model.role == LP_ROLE_WITNESS, slot->field_rank);
	for (size_t i = 0; i < layout->slots.count; i++)
		argument_of[layout->slots.items[i].model.slot] = i;
	LP_EACH(draft, &layout->drafts) {
		LP_EACH(fetch, &(*draft)->fetches)
			fetch->slot = argument_of[fetch->slot];
	}
}

/*
 * Only a lasting probe can have several strings of any length. The kernel measures them all and then copies them.
 * One that is too long to measure is still copied, into the room of those after it. A last string that cannot fail
 * otherwise, $comm, shows when that has happened.
 */
static void add_end_mark(struct lp_event_layout *layout)
{
	size_t strings = 0;

	LP_EACH(slot, &layout->slots)
		strings += slot->model.fetch.kind == LP_FETCH_STRING;
	if (strings < 2)
		return;
	LP_PUSH(&layout->slots, { .model = { .fetch = { .kind = LP_FETCH_STRING, .type = "string" },
					     .field = "end",
					     .role = LP_ROLE_WITNESS } });
	layout->end_mark = layout->slots.count;
}

void lp_layouts_make(struct lp_planner *planner, struct lp_layouts *layouts)
{
	LP_SCOPED(lp_map) keys = { 0 };

	LP_EACH(draft, &planner->drafts)
		if (!(*draft)->is_helper)
			place(layouts, &keys, *draft);
	LP_EACH(draft, &planner->drafts)
		if ((*draft)->is_helper && (*draft)->is_needed)
			place(layouts, &keys, *draft);
	LP_EACH(layout, layouts) {
		order_slots(layout);
		if (!planner->options->session_group)
			add_end_mark(layout);
	}
}

void lp_layouts_release(struct lp_layouts *layouts)
{
	LP_EACH(layout, layouts) {
		LP_RELEASE(&layout->slots);
		LP_RELEASE(&layout->drafts);
	}
	LP_RELEASE(layouts);
}
