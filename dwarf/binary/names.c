/* The names of functions and files, as the source spells them. */
#include "private.h"

#include "internal/base/text.h"

#include <dwarf.h>
#include <libiberty/demangle.h>

enum { MAX_NESTING = 64, MAX_MANGLED_LENGTH = 4096 };

static void drop_abi_tags(char *name)
{
	for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);
}

char *lp_demangle(const char *linkage_name, bool with_parameters)
{
	if (linkage_name[0] != '_' || (linkage_name[1] != 'Z' && linkage_name[1] != 'R') ||
	    strlen(linkage_name) > MAX_MANGLED_LENGTH)
		return NULL;
	/* Rust's older scheme is valid C++ mangling too, so it goes first. Its demangler knows no clone suffixes. */
	const char *suffix = strstr(linkage_name, ".llvm.");
	LP_SCOPED_FREE char *plain = lp_strndup(linkage_name, suffix ? (size_t)(suffix - linkage_name) : SIZE_MAX);
	char *name =
		rust_demangle(plain, 0) ?: cplus_demangle_v3(plain, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));

	if (name)
		drop_abi_tags(name);
	return name;
}

const char *lp_die_file(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Files *files;
	Dwarf_Die unit;

	/* The index counts in the unit that holds the attribute, which need not be the DIE's own. */
	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) != 0 ||
	    !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) || (index == 0 && version < 5) ||
	    dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

/* The DIE that stands inside the function's namespaces and classes. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int i = 0; i < MAX_NESTING; i++, die = next)
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link)
					       ?: dwarf_attr(&die, DW_AT_specification, &link),
				       &next))
			break;
	return die;
}

static void add_qualifiers(struct lp_text *out, Dwarf_Die *inner, int *budget);

static void add_scope_name(struct lp_text *out, Dwarf_Die *scope, int *budget)
{
	const char *name = dwarf_diename(scope);
	int tag = dwarf_tag(scope);

	if (tag == DW_TAG_lexical_block)
		return;
	/* A lambda lies in its function's definition, which may stand outside that function's namespace. */
	if (tag == DW_TAG_subprogram) {
		out->size = 0;
		add_qualifiers(out, scope, budget);
	}
	lp_text_add(out, name ?: tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}");
	lp_text_add(out, "::");
}

/* DIEs do not know their parents, but each lies between its parent and that one's next sibling. */
static void add_qualifiers(struct lp_text *out, Dwarf_Die *inner, int *budget)
{
	Dwarf_Die die = declaration_of(*inner), scope, next;

	if (!dwarf_diecu(&die, &scope, NULL, NULL))
		return;
	while (--*budget > 0 && dwarf_child(&scope, &scope) == 0) {
		while (scope.addr < die.addr && dwarf_siblingof(&scope, &next) == 0 && next.addr <= die.addr)
			scope = next;
		if (scope.addr >= die.addr)
			return;
		add_scope_name(out, &scope, budget);
	}
}

static bool has_scoped_names(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL))) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case DW_LANG_Go:
	case DW_LANG_Mips_Assembler:
		return false;
	default:
		return true;
	}
}

char *lp_die_function_name(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function);
	Dwarf_Attribute attribute;

	if (name && !has_scoped_names(function))
		return lp_strdup(name);
	const char *linkage_name =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute)
					 ?: dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
	char *demangled = linkage_name ? lp_demangle(linkage_name, false) : NULL;

	if (demangled || !(name ?: linkage_name))
		return demangled;

	/* gcc gives no linkage name to what is private to one unit. */
	int budget = MAX_NESTING;
	struct lp_text qualified = { 0 };

	add_qualifiers(&qualified, function, &budget);
	lp_text_add(&qualified, name ?: linkage_name);
	return lp_text_take(&qualified);
}
