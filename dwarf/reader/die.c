/* The attributes and the names of DIEs. */
#include "internal/dwarf/die.h"

#include "internal/base/text.h"
#include "internal/dwarf/symbols.h"

enum { MAX_NESTING = 64 };

bool lp_die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *ret)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr(die, attribute, &found), ret);
}

const char *lp_die_string(Dwarf_Die *die, unsigned int attribute)
{
	return dwarf_formstring(dwarf_attr(die, attribute, &(Dwarf_Attribute){ 0 }));
}

const Dwarf_Op *lp_die_simple_location(Dwarf_Die *die)
{
	Dwarf_Attribute found;
	Dwarf_Op *operations;
	size_t count;

	return dwarf_getlocation(dwarf_attr(die, DW_AT_location, &found), &operations, &count) == 0 && count == 1
		       ? operations
		       : NULL;
}

bool lp_die_type(Dwarf_Die *die, Dwarf_Die *ret)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &found), ret);
}

bool lp_die_flag(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) == 0 && flag;
}

/* Compilers write negative constants in the signed forms, and expect the others to be zero-extended. */
bool lp_attribute_constant(Dwarf_Attribute *attribute, uint64_t *ret)
{
	if (!attribute)
		return false;
	if (dwarf_whatform(attribute) == DW_FORM_sdata || dwarf_whatform(attribute) == DW_FORM_implicit_const)
		return dwarf_formsdata(attribute, (Dwarf_Sword *)ret) == 0;
	return dwarf_formudata(attribute, ret) == 0;
}

uint64_t lp_die_number(Dwarf_Die *die, unsigned int attribute, uint64_t otherwise)
{
	Dwarf_Attribute found;
	uint64_t number;

	return lp_attribute_constant(dwarf_attr_integrate(die, attribute, &found), &number) ? number : otherwise;
}

enum lp_language lp_die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return lp_language_of(dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL)));
}

Dwarf_Die lp_die_origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die;

	for (int hops = 0; hops < MAX_NESTING; hops++)
		if (!lp_die_follow(&origin, DW_AT_abstract_origin, &origin) &&
		    !lp_die_follow(&origin, DW_AT_specification, &origin))
			break;
	return origin;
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

/* DIEs do not know their parents, but each lies between its parent and that one's next sibling. */
bool lp_die_step_towards(Dwarf_Die *die, const void *target)
{
	if (die->addr >= target || dwarf_child(die, die) != 0)
		return false;
	for (Dwarf_Die next; die->addr < target && dwarf_siblingof(die, &next) == 0 && next.addr <= target;)
		*die = next;
	return true;
}

static void add_qualifiers(struct lp_text *out, Dwarf_Die *inner, int *budget)
{
	Dwarf_Die die = lp_die_origin(inner), scope;

	if (!dwarf_diecu(&die, &scope, NULL, NULL))
		return;
	while (--*budget > 0 && lp_die_step_towards(&scope, die.addr) && scope.addr < die.addr) {
		int tag = dwarf_tag(&scope);

		if (tag == DW_TAG_lexical_block)
			continue;
		/* A lambda lies in its function's definition, which may stand outside that function's namespace. */
		if (tag == DW_TAG_subprogram) {
			out->size = 0;
			add_qualifiers(out, &scope, budget);
		}
		lp_text_add(out, dwarf_diename(&scope)
					 ?: tag == DW_TAG_namespace ? "(anonymous namespace)"
								    : "{unnamed type}");
		lp_text_add(out, "::");
	}
}

const char *lp_die_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)
					?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

char *lp_die_function_name(Dwarf_Die *function)
{
	const char *name = dwarf_diename(function);
	enum lp_language language = lp_die_language(function);

	if (name && (language == LP_LANGUAGE_C || language == LP_LANGUAGE_GO || language == LP_LANGUAGE_ASSEMBLY))
		return lp_strdup(name);
	const char *linkage_name = lp_die_linkage_name(function);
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
