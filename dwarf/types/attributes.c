/* Shorthands for reading the attributes of DIEs. */
#include "../locate/variables.h"

bool lp_die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *ret)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr(die, attribute, &found), ret);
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

int lp_die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

const void *lp_die_origin(Dwarf_Die *die)
{
	enum { MAX_HOPS = 4 };
	Dwarf_Die origin = *die;

	for (int hops = 0; hops < MAX_HOPS; hops++)
		if (!lp_die_follow(&origin, DW_AT_abstract_origin, &origin) &&
		    !lp_die_follow(&origin, DW_AT_specification, &origin))
			break;
	return origin.addr;
}

const char *lp_die_producer(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	if (!dwarf_diecu(die, &unit, NULL, NULL))
		return "";
	return dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute)) ?: "";
}

/* rustc calls itself clang too. */
bool lp_die_is_from_llvm(Dwarf_Die *die)
{
	return strstr(lp_die_producer(die), "clang");
}

bool lp_die_is_llvms_to_change(Dwarf_Die *function)
{
	if (!function || lp_die_flag(function, DW_AT_external) || !lp_die_is_from_llvm(function))
		return false;

	/* Only optimised functions list their calls. */
	return dwarf_hasattr(function, DW_AT_call_all_calls) || dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}
