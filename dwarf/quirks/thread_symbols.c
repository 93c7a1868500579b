/* For arm64, neither gcc nor LLVM gives a thread-local variable a location. Its symbol has one. */
#include "../locate/variables.h"

#include "internal/base/string.h"

#include <gelf.h>
#include <stdio.h>

enum { MAX_DEPTH = 64 };

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static void read_table(struct lp_variables *variables, Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	const char *file = "";
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		const char *name =
			type == STT_FILE || type == STT_TLS ? elf_strptr(elf, header->sh_link, symbol.st_name) : NULL;

		if (name && type == STT_FILE)
			file = base_name(name);
		if (!name || type != STT_TLS || !symbol.st_size || symbol.st_shndx == SHN_UNDEF)
			continue;

		struct lp_thread_symbol item = { name, GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? file : "",
						 symbol.st_value, symbol.st_size, variables->thread_symbols };

		variables->thread_symbols = lp_arena_copy(variables->arena, &item, sizeof(item));
	}
}

static const struct lp_thread_symbol *thread_symbols(struct lp_variables *variables)
{
	Dwarf *dwarf = variables->has_thread_symbols ? NULL : lp_binary_try_dwarf(variables->binary);
	Elf *elf = dwarf ? dwarf_getelf(dwarf) : NULL;

	LP_EACH_SECTION(section, elf)
		if (section.header.sh_type == SHT_SYMTAB)
			read_table(variables, elf, section.contents, &section.header);
	variables->has_thread_symbols = true;
	return variables->thread_symbols;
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
	    !thread_symbols(scope->variables) || !lacks_value(variable))
		return false;

	Dwarf_Die unit, origin = lp_die_origin(variable);
	const char *name = dwarf_diename(variable);
	const char *linkage_name = lp_die_linkage_name(variable);
	bool is_external = lp_die_flag(variable, DW_AT_external);
	bool has_own_symbol = is_external || (linkage_name && scope->site->habits.language == LP_LANGUAGE_RUST);
	size_t found = 0;

	if (!name || !dwarf_diecu(&origin, &unit, NULL, NULL))
		return false;
	for (const struct lp_thread_symbol *symbol = scope->variables->thread_symbols; symbol; symbol = symbol->next) {
		bool is_of_unit = strcmp(symbol->file, base_name(dwarf_diename(&unit) ?: "?")) == 0;
		bool is_match = has_own_symbol ? (is_of_unit || !*symbol->file || !is_external) &&
							 strcmp(symbol->name, linkage_name ?: name) == 0
					       : is_of_unit && is_spelling_of(symbol->name, name);

		if (is_match && symbol->size == lp_type_size(type)) {
			*offset = symbol->offset;
			found++;
		}
	}
	/* A variable that was optimised out looks the same, so the symbol must have no other to belong to. */
	return found == 1 && (has_own_symbol || count_namesakes(&unit, name, 0) == 1);
}
