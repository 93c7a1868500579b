/* Most folded functions keep their symbols, at one address. An alias does too, but it has no definition of its own. */
#include "internal/dwarf/folded.h"

#include "../reader/unit.h"
#include "internal/base/string.h"
#include "internal/dwarf/die.h"
#include "internal/dwarf/instructions.h"
#include "internal/dwarf/symbols.h"

#include <fnmatch.h>
#include <gelf.h>

/* Sorting the symbols costs about as much as this many passes over them. */
enum { MAX_PASSES = 16 };

struct symbol_list {
	LP_ITEMS(const struct lp_symbol *);
};

static void find_symbols_at(struct lp_index *index, uint64_t entry, struct symbol_list *found)
{
	bool is_sorted = index->folded.values.count > MAX_PASSES;

	if (!index->function_symbols.count) {
		LP_EACH(symbol, lp_binary_symbols(index->binary)) {
			if (symbol->kind == LP_SYMBOL_FUNCTION && is_sorted)
				LP_PUSH(&index->function_symbols, symbol);
			else if (symbol->kind == LP_SYMBOL_FUNCTION && symbol->link_address == entry)
				LP_PUSH(found, symbol);
		}
		LP_SORT_BY(symbol, &index->function_symbols, (*symbol)->link_address);
	}

	size_t low = LP_COUNT_LEADING(symbol, &index->function_symbols, (*symbol)->link_address < entry);

	for (; low < index->function_symbols.count && index->function_symbols.items[low]->link_address == entry; low++)
		LP_PUSH(found, index->function_symbols.items[low]);
}

enum linker { GNU_LD /* which never folds */, GOLD, LLD, MOLD };

static enum linker linker_of(struct lp_binary *binary)
{
	LP_EACH_SECTION(section, lp_binary_elf(binary)) {
		Elf_Data *comment = strcmp(section.name, ".comment") ? NULL : elf_getdata(section.contents, NULL);

		if (!strcmp(section.name, ".note.gnu.gold-version"))
			return GOLD;
		if (comment && comment->d_buf && memmem(comment->d_buf, comment->d_size, "mold", strlen("mold")))
			return MOLD;
		if (comment && comment->d_buf && memmem(comment->d_buf, comment->d_size, "LLD", strlen("LLD")))
			return LLD;
	}
	return GNU_LD;
}

/* Only the linker and link-time optimisation fold across units. */
static void find_definitions(struct lp_index *index, const struct lp_body *body, const char *name,
			     struct lp_routines *roots)
{
	LP_SCOPED(lp_spelling) spelling = lp_spelling_of(name, NULL);
	Dwarf_Die unit = body->unit->die;

	spelling.is_whole = true;
	if (linker_of(index->binary) != GNU_LD || strstr(dwarf_diename(&unit) ?: "", "<artificial>")) {
		lp_index_find_routines(index, &spelling, roots);
		return;
	}
	LP_EACH(routine, &lp_unit_outline(body->unit)->routines)
		if (routine->name && !strcmp(routine->name, name))
			LP_PUSH(roots, routine);
}

static bool has_own_definition(struct lp_index *index, const struct lp_body *body, const char *name)
{
	LP_SCOPED_FREE struct lp_routines roots = { 0 };

	find_definitions(index, body, name, &roots);
	LP_EACH(root, &roots) {
		uint64_t entry = lp_routine_entry(*root);

		if (!(*root)->is_declaration && (!entry || entry == body->entry) &&
		    lp_routine_root(*root) != lp_routine_root(body->routine))
			return true;
	}
	return false;
}

struct functions {
	LP_ITEMS(struct lp_folded_function);
};

static void add_function(struct lp_index *index, const char *symbol, struct functions *functions)
{
	LP_SCOPED_FREE char *demangled = lp_demangle(symbol, true);
	const char *name = demangled ?: symbol;

	/* The instances of Rust's generics differ only in a hash. */
	bool is_told_by_hash = fnmatch("_ZN*17h????????????????E", symbol, 0) == 0;

	if (LP_ALL(it, functions, is_told_by_hash ? strcmp(it->symbol, symbol) : strcmp(it->name, name)))
		LP_PUSH(functions, { lp_arena_strdup(&index->arena, symbol), lp_arena_strdup(&index->arena, name) });
}

/* An assembler describes each alias as a function. */
static bool is_assembly(struct lp_unit *unit)
{
	return lp_unit_root(unit)->habits.language == LP_LANGUAGE_ASSEMBLY;
}

static void add_by_symbols(struct lp_index *index, uint64_t entry, struct functions *functions)
{
	LP_SCOPED_FREE struct symbol_list symbols = { 0 };

	find_symbols_at(index, entry, &symbols);
	if (symbols.count < 2)
		return;

	const struct lp_body *body = lp_index_body_at(index, entry);
	const char *own_name =
		body && body->routine && !is_assembly(body->unit) ? lp_routine_name(body->routine) : NULL;

	LP_EACH(symbol, &symbols) {
		size_t length;

		lp_symbol_role((*symbol)->name, &length);

		LP_SCOPED_FREE char *stem = lp_strndup((*symbol)->name, length);
		LP_SCOPED_FREE char *demangled = lp_demangle(stem, false);
		bool is_thunk = lp_starts_with(stem, "_ZT") || lp_starts_with(stem, "_ZG");

		/* C++ and Rust have no aliases, and LLVM keeps no definition of what it merges. */
		if (demangled ? !is_thunk
			      : own_name && (!strcmp(own_name, stem) || has_own_definition(index, body, stem)))
			add_function(index, stem, functions);
	}
}

static const char *symbol_of(struct lp_routine *routine)
{
	Dwarf_Die die = lp_routine_die(routine);

	return lp_die_linkage_name(&die) ?: lp_routine_name(routine) ?: "";
}

/* gold drops the symbol of a local function that it folds, but gives its definition the address of the other. */
static void add_by_definitions(struct lp_index *index, uint64_t entry, struct functions *functions)
{
	LP_EACH(unit, lp_index_units(index)) {
		if (dwarf_haspc(&(*unit)->die, entry) <= 0 || is_assembly(*unit))
			continue;
		LP_EACH(routine, &lp_unit_outline(*unit)->routines)
			if (!routine->is_inlined && lp_routine_entry(routine) == entry)
				add_function(index, symbol_of(routine), functions);
	}
}

/* The code under a name, where the DWARF describes none. */
static const struct lp_symbol *undescribed_code(struct lp_index *index, const char *name)
{
	for (const struct lp_symbol *symbol = NULL; (symbol = lp_binary_symbol_named(index->binary, name, symbol));)
		if (symbol->kind == LP_SYMBOL_FUNCTION && !lp_index_host_at(index, symbol->link_address))
			return symbol;
	return NULL;
}

/* A wrapper jumps to its twin, or has the twin inlined, and then it has the same size and start. */
static struct lp_routine *twin_of(struct lp_unit *unit, const struct lp_symbol *wrapper)
{
	enum { START_SIZE = 3 };
	struct lp_binary *binary = unit->index->binary;
	struct lp_bytes code = lp_binary_bytes_at(binary, wrapper->link_address);
	LP_SCOPED(lp_decoder) *decoder = NULL;
	LP_SCOPED(lp_error) *err = lp_decoder_new(lp_binary_arch(binary), &decoder);
	struct lp_instruction first;

	if (err || !lp_decode(decoder, code, wrapper->link_address, &first) ||
	    (first.is_inert && !lp_decode(decoder, (struct lp_bytes){ code.data + first.size, code.size - first.size },
					  first.address + first.size, &first)))
		return NULL;
	LP_EACH(routine, &unit->outline.routines) {
		uint64_t entry = routine->is_inlined ? 0 : lp_routine_entry(routine);
		struct lp_bytes other = entry ? lp_binary_bytes_at(binary, entry) : (struct lp_bytes){ 0 };
		const struct lp_symbol *symbol = entry ? lp_binary_symbol_at(binary, entry) : NULL;

		if (first.flow == LP_FLOW_JUMP
			    ? entry == first.target
			    : symbol && symbol->size == wrapper->size && LP_MIN(other.size, code.size) >= START_SIZE &&
				      !memcmp(other.data, code.data, START_SIZE))
			return routine;
	}
	return NULL;
}

static void add_by_line_tables(struct lp_index *index, const struct lp_body *body, struct functions *functions)
{
	LP_SCOPED_FREE struct lp_routines twins = { 0 };

	lp_index_find_dropped_twins(index, body, &twins);
	if (twins.count)
		add_function(index, symbol_of(body->routine), functions);
	LP_EACH(twin, &twins)
		add_function(index, symbol_of(*twin), functions);
}

static struct lp_folded_functions *note_folded(struct lp_index *index, uint64_t entry,
					       const struct functions *functions)
{
	struct lp_folded_functions *folded = lp_map_insert(&index->folded, &entry, sizeof(entry), NULL);

	*folded = (struct lp_folded_functions){ LP_ARENA_ITEMS(&index->arena, functions),
						.count = functions->count > 1 ? functions->count : 0 };
	return folded;
}

static bool is_bare(const struct lp_routine *routine)
{
	return !routine->has_code && !routine->is_inlined && !routine->is_declaration && !routine->is_abstract;
}

/* Of a function that needs an address of its own, gcc leaves a wrapper and a bare definition. Callers call its twin. */
static void find_wrappers(struct lp_unit *unit)
{
	if (unit->has_wrappers)
		return;
	unit->has_wrappers = true;
	LP_EACH(routine, &lp_unit_outline(unit)->routines) {
		const struct lp_symbol *wrapper =
			is_bare(routine) ? undescribed_code(unit->index, symbol_of(routine)) : NULL;
		struct lp_routine *twin = wrapper ? twin_of(unit, wrapper) : NULL;
		LP_SCOPED_FREE struct functions functions = { 0 };

		if (!wrapper)
			continue;
		add_function(unit->index, wrapper->name, &functions);
		add_function(unit->index, twin ? symbol_of(twin) : "another function", &functions);
		note_folded(unit->index, wrapper->link_address, &functions);
		if (twin)
			note_folded(unit->index, lp_routine_entry(twin), &functions);
	}
}

static struct lp_folded_functions *folded_at(struct lp_index *index, const struct lp_body *body)
{
	LP_SCOPED_FREE struct functions functions = { 0 };

	if (body->unit)
		find_wrappers(body->unit);

	struct lp_folded_functions *known = lp_map_find(&index->folded, &body->entry, sizeof(body->entry));

	if (known)
		return known;
	add_by_symbols(index, body->entry, &functions);
	if (!functions.count && linker_of(index->binary) == GOLD)
		add_by_definitions(index, body->entry, &functions);
	if (functions.count < 2 && body->routine && linker_of(index->binary) == MOLD)
		add_by_line_tables(index, body, &functions);
	return note_folded(index, body->entry, &functions);
}

struct lp_folded_functions lp_index_folded_at(struct lp_index *index, const struct lp_body *body)
{
	return *folded_at(index, body);
}

const struct lp_body *lp_index_folded_into(struct lp_index *index, struct lp_routine *function)
{
	if (linker_of(index->binary) != MOLD)
		return NULL;
	LP_EACH(start, lp_index_sequence_starts(index)) {
		const struct lp_body *body =
			start->unit == function->unit ? lp_index_body_at(index, start->link_address) : NULL;
		const struct lp_folded_functions *folded = body ? folded_at(index, body) : NULL;

		if (folded && LP_ANY(it, folded, strcmp(it->symbol, symbol_of(function)) == 0))
			return body;
	}
	return NULL;
}

enum lp_sharing *lp_index_sharing(struct lp_index *index, const struct lp_body *body)
{
	return &folded_at(index, body)->sharing;
}

void lp_index_find_folded_instances(struct lp_index *index, const struct lp_body *body, struct lp_routines *instances)
{
	LP_SCOPED(lp_spelling) own = lp_spelling_of(lp_routine_name(body->routine) ?: "", NULL);
	LP_SCOPED(lp_spelling) any_instance = lp_spelling_of(own.bare, NULL);
	LP_SCOPED_FREE struct lp_routines roots = { 0 };
	struct lp_position source = lp_routine_definition(body->routine);

	lp_index_find_routines(index, &any_instance, &roots);
	LP_EACH(root, &roots) {
		struct lp_routine *definition = NULL;
		bool has_own_code = false;

		LP_EACH(routine, &lp_unit_outline((*root)->unit)->routines) {
			if (routine->is_declaration || routine->is_inlined || lp_routine_root(routine) != *root)
				continue;
			definition = definition ?: routine;
			has_own_code |= lp_routine_entry(routine) && lp_routine_entry(routine) != body->entry;
		}
		if (definition && !has_own_code && lp_routine_definition(definition).line == source.line)
			LP_PUSH(instances, definition);
	}
}
