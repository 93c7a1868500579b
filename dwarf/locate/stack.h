/* The stack of DWARF's machine, which holds terms instead of numbers, and the operations that need nothing else. */
#pragma once

#include "variables.h"

#define LP_UNSUPPORTED_OPERATION "its location uses an unsupported DWARF operation"

enum { LP_STACK_SIZE = 32 };

struct lp_operand_entry {
	const struct lp_term *term; /* extended by its type's sign; a float is held as a double */
	const struct lp_type *type; /* NULL for DWARF's generic word */
};

struct lp_stack_machine {
	const struct lp_scope *scope;
	struct lp_arena *arena;
	struct lp_operations operations;
	struct lp_operand_entry stack[LP_STACK_SIZE];
	size_t height;
	unsigned int depth, *steps;
	const char *failure;
};

void lp_stack_push(struct lp_stack_machine *machine, const struct lp_term *term, const struct lp_type *type);
struct lp_operand_entry lp_stack_pop(struct lp_stack_machine *machine);

/* The same for a value as it is stored: a float has its own 32 bits, and the upper bits of an int mean nothing. */
void lp_stack_push_bits(struct lp_stack_machine *machine, const struct lp_term *bits, const struct lp_type *type);
const struct lp_term *lp_stack_pop_bits(struct lp_stack_machine *machine);

void lp_stack_convert(struct lp_stack_machine *machine, const struct lp_type *type);

/* False unless the operation is arithmetic, or rearranges the stack. */
bool lp_stack_run(struct lp_stack_machine *machine, const Dwarf_Op *op);
