/* For arm64, neither gcc nor LLVM gives a thread-local variable a location. Its symbol has one. */
#include "../locate/variables.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

#include <stdio.h>

enum { MAX_DEPTH = 64 };

static bool has_thread_symbols(struct lp_variables *variables)
{
	if (!variables->has_sought_thread_symbols)
		LP_EACH(symbol, lp_binary_symbols(variables->binary))
			if (symbol->kind == LP_SYMBOL_TLS && symbol->size)
				LP_PUSH(&variables->thread_symbols, symbol);
	variables->has_sought_thread_symbols = true;
	return variables->thread_symbols.count;
}

/* A static one's symbol is `depth`, gcc's `depth.0`, clang's `walk.depth`, or in C++ `_ZL5depth` or `_ZZ4walkvE5depth`.
 */
static bool is_spelling_of(const char *symbol, const char *name)
{
	size_t length = strlen(name);
	char digits[24];
	size_t digit_count = snprintf(digits, sizeof(digits), "%zu", length);

	for (const char *at = symbol; length && (at = strstr(at, name)); at++) {
		const char *rest = at + length;

		if (lp_starts_with(symbol, "_Z")
			    ? (size_t)(at - symbol) > digit_count && !memcmp(at - digit_count, digits, digit_count) &&
				      !rest[*rest == 'E']
			    : (at == symbol || at[-1] == '.') && !rest[strspn(rest, ".0123456789")] &&
				      (!*rest || *rest == '.'))
			return true;
	}
	return false;
}

static bool lacks_value(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_variable && !dwarf_hasattr(die, DW_AT_location) &&
	       !dwarf_hasattr(die, DW_AT_const_value) && !dwarf_hasattr(die, DW_AT_declaration);
}

static size_t count_namesakes(Dwarf_Die *parent, const char *name, unsigned int depth)
{
	size_t count = 0;

	LP_EACH_CHILD(child, parent) {
		count += lacks_value(&child) && dwarf_hasattr(&child, DW_AT_name) &&
			 strcmp(dwarf_diename(&child) ?: "", name) == 0;
		count += depth < MAX_DEPTH ? count_namesakes(&child, name, depth + 1) : 0;
	}
	return count;
}

bool lp_find_thread_symbol(const struct lp_scope *scope, Dwarf_Die *variable, const struct lp_type *type,
			   uint64_t *offset)
{
	if (!scope->variables->abi->omits_thread_locations || lp_scope_is_kernel(scope) ||
	    !has_thread_symbols(scope->variables) || !lacks_value(variable))
		return false;

	Dwarf_Die unit, origin = lp_die_origin(variable);
	const char *name = dwarf_diename(variable);
	const char *linkage_name = lp_die_linkage_name(variable);
	bool is_external = lp_die_flag(variable, DW_AT_external);
	bool has_own_symbol = is_external || (linkage_name && scope->site->habits.language == LP_LANGUAGE_RUST);
	size_t found = 0;

	if (!name || !dwarf_diecu(&origin, &unit, NULL, NULL))
		return false;
	LP_EACH(item, &scope->variables->thread_symbols) {
		const struct lp_symbol *symbol = *item;
		const char *file = lp_basename(lp_symbol_source(scope->variables->binary, symbol));
		bool is_of_unit = strcmp(file, lp_basename(dwarf_diename(&unit) ?: "?")) == 0;
		bool is_match = has_own_symbol ? (is_of_unit || !*file || !is_external) &&
							 strcmp(symbol->name, linkage_name ?: name) == 0
					       : is_of_unit && is_spelling_of(symbol->name, name);

		if (is_match && symbol->size == lp_type_size(type)) {
			*offset = symbol->link_address;
			found++;
		}
	}
	/* A variable that was optimised out looks the same, so the symbol must have no other to belong to. */
	return found == 1 && (has_own_symbol || count_namesakes(&unit, name, 0) == 1);
}
