/* Instances of a generic function that share their code. */
#pragma once

#include "../locate/variables.h"

/* The object of a variable, or of a function's result; withheld if another instance may give it another type. */
struct lp_object lp_withhold_merged(const struct lp_scope *scope, Dwarf_Die *die, struct lp_object object);
