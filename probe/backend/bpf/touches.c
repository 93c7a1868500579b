/*
 * A program that cannot sleep cannot wait for a page, as of a string constant that the process has not yet read. But
 * tracefs can, and it fetches a trigger's arguments before the program runs. So those touch what the program will read,
 * as far as tracefs can say where that is. Only the failure of the program's own read makes a value unavailable.
 */
#include "programs.h"

enum {
	MAX_TOUCHES = 48,
	IDLE_WIDTH = sizeof(" touch00=\\0:u8") - 1, /* of an argument at a site that has no use for it */
	STRING_REACH = 512, /* a longer string may fail, but no page is brought in that lies far from the text */
};

struct toucher {
	struct lp_target *target;
	const struct lp_site *site;
	const struct lp_planned_site *entry; /* while the terms are those of a later hit of its call */
	struct lp_arena *arena;
	struct lp_fetch *touches;
	size_t count, room;
};

/* What the term is if the entry computes it. Unknown if it has a word that another entry carries. */
static const struct lp_term *as_on_entry(void *toucher, const struct lp_term *term, bool is_address)
{
	const struct toucher *it = toucher;

	if (term->kind != LP_TERM_CARRIED)
		return lp_term_has(term, LP_TERM_CARRIED) ? NULL : term;
	for (size_t i = 0; i < it->entry->carry_count; i++)
		if (it->entry->carries[i].place->number == term->number)
			return it->entry->carries[i].value;
	return lp_term_unknown(it->arena, "it is another call's");
}

/* False if tracefs cannot say the address. */
static bool touch(struct toucher *it, const struct lp_term *address)
{
	if (it->entry && !lp_term_has(address, LP_TERM_CARRIED))
		return true;
	if (it->entry && (address = lp_term_replace(it->arena, address, as_on_entry, it))->kind == LP_TERM_UNKNOWN)
		return false;

	struct lp_fetch fetch = { LP_FETCH_NUMBER, lp_term_load(it->arena, address, 1), 1, 0, "u8" };
	size_t width = 0;

	for (size_t i = 0; i < it->count; i++)
		if (lp_term_equal(it->touches[i].term, fetch.term))
			return true;

	LP_SCOPED(lp_error) *err = lp_tracefs_backend.try_fetch(it->target, it->site, &fetch, &width);

	if (!err && it->count < MAX_TOUCHES && width + (size_t)MAX_TOUCHES * IDLE_WIDTH <= it->room) {
		it->touches[it->count++] = fetch;
		it->room -= width;
	}
	return !err;
}

static void touch_range(struct toucher *it, const struct lp_term *address, size_t size)
{
	touch(it, address);
	if (size > sizeof(uint64_t))
		touch(it, lp_term_with(it->arena, LP_TERM_ADD, address, size - 1));
}

static void touch_term(struct toucher *it, const struct lp_term *term)
{
	if (!term)
		return;
	/* A load's touch reads the pointers on its way too. */
	if (term->kind == LP_TERM_LOAD && touch(it, term->a))
		return;
	if (term->kind == LP_TERM_STRING_EQUAL || term->kind == LP_TERM_STRING_GLOB)
		touch_range(it, term->a, term->size ?: STRING_REACH);
	touch_term(it, term->a);
	touch_term(it, term->b);
	touch_term(it, term->c);
}

/* The condition comes first, since a failure there costs the whole hit. */
static void touch_site(struct toucher *it, const struct lp_planned_site *site, size_t fetch_count)
{
	touch_term(it, site->condition);
	touch_term(it, site->gate.wanted);
	for (const struct lp_fetch *fetch = site->fetches; fetch < site->fetches + fetch_count; fetch++) {
		if (!fetch->term || fetch->kind == LP_FETCH_CHECK || lp_term_is_comm(fetch->term))
			continue;
		if (fetch->kind == LP_FETCH_STRING || fetch->kind == LP_FETCH_BLOCK)
			touch_range(it, fetch->term,
				    fetch->kind == LP_FETCH_STRING ? STRING_REACH : lp_fetch_bytes(fetch));
		touch_term(it, fetch->term);
	}
	for (size_t i = 0; i < site->carry_count; i++)
		touch_term(it, site->carries[i].value);
}

/* tracefs has no carried words. So the entry touches what they lead to then, and constants stay where they were. */
static void touch_for_later_hits(struct toucher *it, const struct lp_plan *plan, const struct lp_planned_site *entry)
{
	it->entry = entry;
	LP_EACH(event, &plan->events)
		LP_EACH(site, &event->sites)
			if (!event->is_helper)
				touch_site(it, site, event->argument_names.count);
}

void lp_add_touches(struct lp_installation *installation, const struct lp_program *program,
		    struct lp_planned_event *trigger)
{
	struct lp_arena *arena = &installation->arena;
	size_t most = 0;

	if (installation->target->kind != LP_TARGET_FILE || lp_bpf_waits_for_pages(installation->target))
		return;
	for (size_t i = 0; i < program->sites.count; i++) {
		const struct lp_keyed_site *site = &program->sites.items[i];
		const struct lp_installed_event *event = &installation->events.items[site->event_index];
		struct toucher it = { installation->target, site->planned->site, .arena = arena,
				      .touches = LP_ARENA_ARRAY(arena, struct lp_fetch, MAX_TOUCHES) };

		lp_error_free(lp_tracefs_backend.try_site(it.target, it.site, &it.room)); /* planning has tried it */
		for (size_t j = 0; j < MAX_TOUCHES; j++)
			it.touches[j].type = "u8";
		touch_site(&it, site->planned, event->planned->argument_names.count);
		if (site->planned->carry_count)
			touch_for_later_hits(&it, event->plan, site->planned);
		trigger->sites.items[i].fetches = it.touches;
		most = LP_MAX(most, it.count);
	}
	trigger->argument_names = (struct lp_strings){ LP_ARENA_ARRAY(arena, const char *, most), most, 0 };
	for (size_t i = 0; i < most; i++)
		trigger->argument_names.items[i] = lp_arena_format(arena, "touch%zu", i);
}
