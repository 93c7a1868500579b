/* The DIEs and the inline frames around a site. */
#include "../reader/unit.h"
#include "internal/dwarf/die.h"
#include "internal/dwarf/symbols.h"

#include <dwarf.h>

enum { MAX_SCOPES = 512 };

struct dies {
	LP_ITEMS(Dwarf_Die);
};

/* The first line on which the block declares something; 0 if unknown. */
static unsigned int first_declaration(Dwarf_Die *block)
{
	int line;

	LP_EACH_CHILD(child, block)
		if (dwarf_tag(&child) == DW_TAG_variable && dwarf_decl_line(&child, &line) == 0)
			return line;
	return 0;
}

enum fit { OUTSIDE, AT_END, INSIDE };

struct block_search {
	const struct lp_body *body;
	const struct lp_site *site;
	struct lp_position position;
};

/* Whether the site may be a last statement of the code that ends at its address: one further left comes after it. */
static bool may_end(const struct block_search *search, struct lp_extent extent)
{
	struct lp_rows rows = lp_unit_rows_in(search->body->unit, extent);

	return lp_body_marks_statements(search->body) &&
	       (!LP_ANY(row, &rows, row->is_statement) ||
		LP_ANY(row, &rows, row->is_statement && row->column <= (search->position.column ?: UINT16_MAX)));
}

/* A statement mark has the address of whatever instruction follows it, which may be past its block or in the next. */
static enum fit fit_of(Dwarf_Die *block, const struct block_search *search)
{
	const struct lp_site *site = search->site;
	bool is_mark = site->view != LP_LAST_VIEW;
	enum fit fit = OUTSIDE;
	Dwarf_Addr base, from, to;

	for (ptrdiff_t next = 0; fit != INSIDE && (next = dwarf_ranges(block, next, &base, &from, &to)) > 0;) {
		if (from <= site->value_address && site->value_address < to)
			fit = INSIDE;
		else if (is_mark && to == site->value_address && may_end(search, (struct lp_extent){ from, to }))
			fit = AT_END;
	}
	return fit != OUTSIDE && is_mark && first_declaration(block) > search->position.line ? OUTSIDE : fit;
}

/* With LTO, gcc lists a nested block beside its parent, so there may be several that hold the site. */
static void descend_through_blocks(struct dies *path, const struct block_search *search)
{
	Dwarf_Die parent = path->items[path->count - 1], child;
	size_t known = path->count;

	for (enum fit wanted = INSIDE; wanted != OUTSIDE && path->count == known; wanted--)
		for (int end = dwarf_child(&parent, &child); !end && path->count < MAX_SCOPES;
		     end = dwarf_siblingof(&child, &child)) {
			if (dwarf_tag(&child) != DW_TAG_lexical_block || fit_of(&child, search) != wanted)
				continue;
			LP_PUSH(path, child);
			descend_through_blocks(path, search);
			if (wanted == AT_END)
				break;
		}
}

static uint32_t count_rowless_bytes(struct lp_unit *unit, uint64_t address)
{
	enum { MAX_PADDING = 64 };
	struct lp_rows rows =
		lp_unit_rows_in(unit, (struct lp_extent){ address - LP_MIN(address, MAX_PADDING), address });

	return rows.count ? address - rows.items[rows.count - 1].address - 1 : MAX_PADDING;
}

static void set_scopes(const struct lp_body *body, struct lp_routine *owner, struct lp_position position,
		       struct lp_arena *arena, struct lp_site *site)
{
	LP_SCOPED_FREE struct dies path = { 0 };

	LP_PUSH(&path, body->unit->die);
	if (owner && owner->has_code && lp_routine_host(owner) == body->routine) {
		Dwarf_Die die = *LP_PUSH(&path, lp_routine_die(body->routine));

		while (path.count < MAX_SCOPES && lp_die_step_towards(&die, owner->entry))
			LP_PUSH(&path, die);
		descend_through_blocks(&path, &(struct block_search){ body, site, position });
	} else if (owner && !owner->has_code) {
		LP_PUSH(&path, lp_routine_die(owner));
	}
	site->rowless_bytes = count_rowless_bytes(body->unit, site->value_address);
	site->habits = *lp_unit_habits(body->unit);
	site->scopes = LP_ARENA_ARRAY(arena, Dwarf_Die, path.count);
	while (path.count)
		site->scopes[site->scope_count++] = path.items[--path.count];
}

static const char *symbol_name(struct lp_binary *binary, uint64_t address, struct lp_arena *arena)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(binary, address);
	size_t length;

	if (!symbol)
		return NULL;
	lp_symbol_role(symbol->name, &length);

	const char *stem = lp_arena_strndup(arena, symbol->name, length);
	LP_SCOPED_FREE char *demangled = lp_demangle(stem, false);

	return demangled ? lp_arena_strdup(arena, demangled) : stem;
}

static struct lp_source_frame frame_of(struct lp_routine *routine, struct lp_position position)
{
	struct lp_position definition = lp_routine_definition(routine);

	return (struct lp_source_frame){ .function = lp_routine_name(routine),
					 .file = position.file,
					 .line = position.line,
					 .function_line = definition.line,
					 .function_file = definition.file == position.file ? NULL : definition.file };
}

static void set_frames(struct lp_index *index, const struct lp_body *body, struct lp_routine *owner,
		       struct lp_position position, struct lp_arena *arena, struct lp_site *site)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_source_frame) frames = { 0 };

	if (!owner)
		LP_PUSH(&frames, { .function = symbol_name(index->binary, body->entry, arena),
				   .file = position.file,
				   .line = position.line });
	for (struct lp_routine *routine = owner; routine && frames.count < MAX_SCOPES;) {
		LP_PUSH(&frames, frame_of(routine, position));
		if (routine == body->routine)
			break;
		/* Of a copy that left no DIE, only the function that it is in is known. */
		position = lp_routine_call(routine);
		routine = routine->is_inlined ? lp_routine_parent(routine) : body->routine;
	}
	site->frames.items = LP_ARENA_ITEMS(arena, &frames);
	site->frames.count = frames.count;
}

void lp_site_locate(struct lp_index *index, const struct lp_body *body, struct lp_routine *owner,
		    struct lp_position position, struct lp_arena *arena, struct lp_site *site)
{
	site->function_entry = body->entry;
	site->is_inlined = owner != body->routine;
	if (body->unit)
		set_scopes(body, owner, position, arena, site);
	set_frames(index, body, owner, position, arena, site);
}

static Dwarf_Die *scope_with_tag(const struct lp_site *site, int tag, int other_tag)
{
	for (size_t i = 0; i < site->scope_count; i++)
		if (dwarf_tag(&site->scopes[i]) == tag || dwarf_tag(&site->scopes[i]) == other_tag)
			return &site->scopes[i];
	return NULL;
}

Dwarf_Die *lp_site_function(const struct lp_site *site)
{
	return scope_with_tag(site, DW_TAG_subprogram, DW_TAG_inlined_subroutine);
}

Dwarf_Die *lp_site_outer_function(const struct lp_site *site)
{
	return scope_with_tag(site, DW_TAG_subprogram, DW_TAG_subprogram);
}
