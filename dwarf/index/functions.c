/* Finding functions by name, and their copies by origin, in the units' outlines. */
#include "../reader/parallel.h"
#include "../reader/unit.h"

#include <dwarf.h>

/* Skimming every unit costs about as much as this many scans, and answers for all names. */
enum { MAX_SCANS = 3 };

static void outline_job(void *units, size_t number)
{
	lp_unit_outline(((struct lp_unit **)units)[number]);
}

static const struct lp_units *outline_all(struct lp_index *index)
{
	const struct lp_units *units = lp_index_units(index);

	if (!index->has_all_outlines)
		lp_run_jobs(units->count, outline_job, units->items);
	index->has_all_outlines = true;
	return units;
}

static bool has_spelling(struct lp_routine *routine, const struct lp_spelling *name)
{
	if (!lp_spelling_may_match(name, routine->name))
		return false;
	if (routine->unit->root.habits.language == LP_LANGUAGE_C && !name->parameters)
		return !routine->is_declaration && lp_spelling_matches(name, routine->name, NULL);

	Dwarf_Die die = lp_routine_die(routine);
	Dwarf_Attribute linkage;

	return lp_spelling_matches(
		name, lp_routine_name(routine),
		dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &linkage)
					 ?: dwarf_attr_integrate(&die, DW_AT_MIPS_linkage_name, &linkage)));
}

static void match_names(const struct lp_units *units, const struct lp_spelling *name, struct lp_routines *roots)
{
	uint32_t hash = lp_name_hash(name->bare);

	LP_EACH(unit, units) {
		struct lp_outline *outline = &(*unit)->outline;

		LP_EACH(named, &outline->names) {
			struct lp_routine *routine = &outline->routines.items[named->number];

			if ((name->is_glob || named->hash == hash) && has_spelling(routine, name))
				LP_PUSH(roots, lp_routine_root(routine));
		}
	}
}

void lp_index_expect(struct lp_index *index, const char *name)
{
	lp_map_intern(&index->names_asked, name);
}

void lp_index_find_routines(struct lp_index *index, const struct lp_spelling *name, struct lp_routines *roots)
{
	LP_SCOPED_FREE struct lp_units units = { 0 };

	lp_index_expect(index, name->text);
	if (index->has_all_outlines || name->is_glob || index->names_asked.values.count > MAX_SCANS) {
		match_names(outline_all(index), name, roots);
		return;
	}
	lp_index_units_mentioning(index, name->bare, &units);
	lp_run_jobs(units.count, outline_job, units.items);
	match_names(&units, name, roots);
}

void lp_index_routine_names(struct lp_index *index, struct lp_strings *names)
{
	LP_EACH(unit, outline_all(index))
		LP_EACH(routine, &(*unit)->outline.routines)
			if (routine->name && !routine->is_declaration)
				LP_PUSH(names, routine->name);
}

/* Link-time optimisation, dwz, Rust and Go put copies in other units than their origins. Their abbreviations tell. */
static bool may_have_foreign_origins(struct lp_index *index)
{
	static const uint8_t attributes[] = { DW_AT_abstract_origin, DW_AT_specification };
	const struct lp_debug_file *file = lp_index_main_file(index);

	if (!file || file->alternate || index->has_all_outlines)
		return file;
	for (const uint8_t *at = file->abbrev.data + 1, *end = file->abbrev.data + file->abbrev.size;
	     at < end && (at = memchr(at, DW_FORM_ref_addr, end - at)); at++)
		/* After a zero it is no attribute, but the code and the tag of the next abbreviation. */
		if (memchr(attributes, at[-1], sizeof(attributes)) && (at - file->abbrev.data < 3 || at[-2] || at[-3]))
			return true;
	return false;
}

static int by_entry(const void *a, const void *b)
{
	const struct lp_routine *const *first = a, *const *second = b;

	return LP_COMPARE((uintptr_t)(*first)->entry, (uintptr_t)(*second)->entry);
}

bool lp_routines_contain(const struct lp_routines *sorted, const struct lp_routine *routine)
{
	return sorted->count && bsearch(&routine, sorted->items, sorted->count, sizeof(routine), by_entry);
}

void lp_routines_sort(struct lp_routines *routines)
{
	size_t kept = 0;

	LP_SORT(routines, by_entry);
	LP_EACH(routine, routines)
		if (!kept || routines->items[kept - 1] != *routine)
			routines->items[kept++] = *routine;
	routines->count = kept;
}

static void add_completions(struct lp_unit *unit, const struct lp_routines *origins, struct lp_routines *found)
{
	uintptr_t lowest = (uintptr_t)origins->items[0]->entry;
	uintptr_t highest = (uintptr_t)origins->items[origins->count - 1]->entry;

	LP_EACH(routine, &unit->outline.routines)
		if ((uintptr_t)routine->origin - lowest <= highest - lowest &&
		    lp_routines_contain(origins, &(struct lp_routine){ .entry = routine->origin }))
			LP_PUSH(found, routine);
}

/* The routines whose origin is one of those given. */
static struct lp_routines find_completions(struct lp_index *index, const struct lp_routines *origins)
{
	struct lp_routines found = { 0 };
	size_t next = 0;

	LP_EACH(unit, lp_index_units(index)) {
		struct lp_routines own = { .items = origins->items + next };

		for (; next < origins->count && origins->items[next]->unit == *unit; next++)
			own.count++;
		if ((*unit)->outline.has_foreign_origins)
			add_completions(*unit, origins, &found);
		else if (own.count)
			add_completions(*unit, &own, &found);
	}
	return found;
}

void lp_index_find_copies(struct lp_index *index, struct lp_routines *roots, struct lp_routines *copies)
{
	enum { MAX_CHAIN = 8 };
	LP_SCOPED_FREE struct lp_routines generation = { 0 };

	lp_routines_sort(roots);
	if (roots->count && may_have_foreign_origins(index))
		outline_all(index);
	LP_EACH(root, roots)
		LP_PUSH(&generation, *root);
	for (size_t i = 0; i < MAX_CHAIN && generation.count; i++) {
		struct lp_routines next = find_completions(index, &generation);

		LP_EACH(routine, &generation)
			if (lp_routine_entry(*routine) && lp_routine_body(*routine))
				LP_PUSH(copies, *routine);
		free(generation.items);
		generation = next;
	}
	lp_routines_sort(copies);
}
