/* Folded functions keep their symbols, at one address. An alias does too, but it has no definition of its own. */
#include "internal/dwarf/folded.h"

#include "../reader/unit.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

#include <dwarf.h>
#include <gelf.h>

/* Sorting the symbols costs about as much as this many passes over them. */
enum { MAX_PASSES = 16 };

struct symbol_list {
	LP_ITEMS(const struct lp_symbol *);
};

static int by_address(const void *a, const void *b)
{
	const struct lp_symbol *const *first = a, *const *second = b;

	return LP_COMPARE((*first)->link_address, (*second)->link_address)
		       ?: LP_COMPARE((uintptr_t)*first, (uintptr_t)*second);
}

static void find_symbols_at(struct lp_index *index, uint64_t entry, struct symbol_list *found)
{
	bool is_sorted = index->folded.values.count > MAX_PASSES;
	size_t low = 0;

	if (!index->function_symbols.count) {
		LP_EACH(symbol, lp_binary_symbols(index->binary)) {
			if (symbol->kind == LP_SYMBOL_FUNCTION && is_sorted)
				LP_PUSH(&index->function_symbols, symbol);
			else if (symbol->kind == LP_SYMBOL_FUNCTION && symbol->link_address == entry)
				LP_PUSH(found, symbol);
		}
		LP_SORT(&index->function_symbols, by_address);
	}
	for (size_t high = index->function_symbols.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (index->function_symbols.items[middle]->link_address < entry)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < index->function_symbols.count && index->function_symbols.items[low]->link_address == entry; low++)
		LP_PUSH(found, index->function_symbols.items[low]);
}

enum linker { GNU_LD /* which never folds */, GOLD, LLD_OR_MOLD };

static enum linker linker_of(struct lp_binary *binary)
{
	Elf *elf = lp_binary_elf(binary);
	GElf_Shdr header;
	size_t names;

	for (Elf_Scn *section = NULL; !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) ?: "" : "";
		Elf_Data *comment = strcmp(name, ".comment") ? NULL : elf_getdata(section, NULL);

		if (!strcmp(name, ".note.gnu.gold-version"))
			return GOLD;
		if (comment && comment->d_buf &&
		    (memmem(comment->d_buf, comment->d_size, "LLD", strlen("LLD")) ||
		     memmem(comment->d_buf, comment->d_size, "mold", strlen("mold"))))
			return LLD_OR_MOLD;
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

	LP_EACH(function, functions)
		if (!strcmp(function->name, name))
			return;
	LP_PUSH(functions, { lp_arena_strdup(&index->arena, symbol), lp_arena_strdup(&index->arena, name) });
}

static void add_by_symbols(struct lp_index *index, uint64_t entry, struct functions *functions)
{
	LP_SCOPED_FREE struct symbol_list symbols = { 0 };

	find_symbols_at(index, entry, &symbols);
	if (symbols.count < 2)
		return;

	const struct lp_body *body = lp_index_body_at(index, entry);
	const char *own_name = body && body->routine ? lp_routine_name(body->routine) : NULL;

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

/* gold drops the symbol of a local function that it folds, but gives its definition the address of the other. */
static void add_by_definitions(struct lp_index *index, uint64_t entry, struct functions *functions)
{
	LP_EACH(unit, lp_index_units(index)) {
		if (dwarf_haspc(&(*unit)->die, entry) <= 0)
			continue;
		LP_EACH(routine, &lp_unit_outline(*unit)->routines) {
			if (routine->is_inlined || lp_routine_entry(routine) != entry)
				continue;

			Dwarf_Die die = lp_routine_die(routine);
			Dwarf_Attribute linkage;
			const char *symbol = dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &linkage));

			add_function(index, symbol ?: lp_routine_name(routine) ?: "", functions);
		}
	}
}

static struct lp_folded_functions find_folded(struct lp_index *index, uint64_t entry)
{
	LP_SCOPED_FREE struct functions functions = { 0 };

	add_by_symbols(index, entry, &functions);
	if (!functions.count && linker_of(index->binary) == GOLD)
		add_by_definitions(index, entry, &functions);
	if (functions.count < 2)
		return (struct lp_folded_functions){ 0 };
	return (struct lp_folded_functions){ lp_arena_copy(&index->arena, functions.items,
							   functions.count * sizeof(*functions.items)),
					     functions.count };
}

struct lp_folded_functions lp_index_folded_at(struct lp_index *index, uint64_t entry)
{
	bool is_new;
	struct lp_folded_functions *folded = lp_map_insert(&index->folded, &entry, sizeof(entry), &is_new);

	if (is_new)
		*folded = find_folded(index, entry);
	return *folded;
}
