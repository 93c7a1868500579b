/* Shorthands for reading DIEs through libdw. */
#pragma once

#include "internal/dwarf/habits.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): child is a name being declared */
#define LP_EACH_CHILD(child, parent)                                                                          \
	for (Dwarf_Die child, *child##_more = dwarf_child(parent, &child) == 0 ? &child : NULL; child##_more; \
	     child##_more = dwarf_siblingof(&child, &child) == 0 ? &child : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

bool lp_attribute_constant(Dwarf_Attribute *attribute, uint64_t *ret);
bool lp_die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *ret);
const char *lp_die_string(Dwarf_Die *die, unsigned int attribute); /* or NULL */
const Dwarf_Op *lp_die_simple_location(Dwarf_Die *die);		   /* NULL unless it is a single operation */
enum lp_language lp_die_language(Dwarf_Die *die);

/* Goes down to the child that is, or has among its descendants, the DIE with those bytes. False once it is there. */
bool lp_die_step_towards(Dwarf_Die *die, const void *target);

/* A struct, a class, a union or an enum. */
static inline bool lp_is_tagged_type(unsigned int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type;
}

/* From LLVM, only optimised functions do. */
static inline bool lp_die_lists_calls(Dwarf_Die *function)
{
	return dwarf_hasattr(function, DW_AT_call_all_calls) || dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
}

/* These also look in the DIE's abstract origin and specification. */
bool lp_die_type(Dwarf_Die *die, Dwarf_Die *ret);
bool lp_die_flag(Dwarf_Die *die, unsigned int attribute);
uint64_t lp_die_number(Dwarf_Die *die, unsigned int attribute, uint64_t otherwise);
const char *lp_die_linkage_name(Dwarf_Die *die); /* or NULL */

/* The end of the chain of those: the same DIE for all that stand for one thing in the source. */
Dwarf_Die lp_die_origin(Dwarf_Die *die);

/* The path that a DIE's DW_AT_decl_file or DW_AT_call_file names, or NULL. Safe where dwarf_decl_file() is not. */
const char *lp_die_file(Dwarf_Die *die, unsigned int attribute);

/* A function's name as the source spells it (shop::Cart::add), for the caller to free; NULL if it has none. */
char *lp_die_function_name(Dwarf_Die *function);
