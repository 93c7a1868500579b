/* The variables that can be named at a site, and the objects that expressions over them denote. */
#pragma once

#include "internal/dwarf/expression.h"
#include "internal/dwarf/index.h"
#include "internal/dwarf/object.h"
#include "internal/dwarf/ranges.h"
#include "internal/dwarf/site.h"

/* What the scopes of one binary share: the types and the location lists read so far. */
struct lp_variables;
struct lp_code;

/* binary, index and code may be NULL. What scopes give out lives in the arena, and borrows from the binary. */
struct lp_variables *lp_variables_new(const struct lp_arch *arch, struct lp_binary *binary, struct lp_index *index,
				      struct lp_code *code, struct lp_arena *arena);
void lp_variables_free(struct lp_variables *variables);
LP_DEFINE_SCOPED(lp_variables)

struct lp_scope;

/* What an expression may ask about that lies outside its site's binary, or takes further probes. */
struct lp_surroundings {
	struct lp_error *(*is_within)(const struct lp_scope *scope, const struct lp_expression *within,
				      const struct lp_term **ret);

	/* By the function that a string names, or one that it matches. The caller is given where it is known already.
	 */
	struct lp_error *(*is_called_by)(const struct lp_scope *scope, const char *caller,
					 const struct lp_expression *string, bool is_glob, const struct lp_term **ret);

	/* The files of the traced processes, in the loader's order; NULL past the last. */
	struct lp_binary *(*loaded_file)(const struct lp_scope *scope, size_t index);

	/* A type that the site's own file lacks, by its bare name; or NULL. */
	const struct lp_type *(*find_type)(const struct lp_scope *scope, const char *name, bool is_tag);
};

struct lp_scope {
	struct lp_variables *variables;
	struct lp_arena *arena; /* the same as that of variables */
	const struct lp_site *site;
	const struct lp_site *entry;		  /* for a return: where the parameters of the same call are valid */
	const struct lp_signature *signature;	  /* used where the site has no DWARF; or NULL */
	const struct lp_variable_list *arguments; /* the spec's own fields, which a condition may name; or NULL */
	const struct lp_term *const *registers;	  /* if the site is a call that is under way: as unwound; or NULL */
	enum lp_moment moment;			  /* when the site's registers are read, as seen from the probe's hit */
	struct lp_surroundings *surroundings;	  /* or NULL */
	bool is_in_expression;			  /* macros are expanded in the whole, and not in its parts */
};

/* What the register held at the first instruction of the site's call. */
const struct lp_term *lp_scope_entry_register(const struct lp_scope *scope, unsigned int number);

/*
 * References are followed. A value that cannot be had here is no error: its terms are unknown.
 * LP_NOT_FOUND for a name that means nothing here, LP_NO_DEBUG if nothing does; errors carry a column.
 */
struct lp_error *lp_scope_evaluate(const struct lp_scope *scope, const struct lp_expression *expression,
				   struct lp_object *ret);

/* A term that is not 0 for the hits that pass. */
struct lp_error *lp_scope_evaluate_condition(const struct lp_scope *scope, const struct lp_expression *condition,
					     const struct lp_term **ret);

/* As the source spells it: "struct job *", "unsigned long", "shop::Cart". The site may be NULL. */
struct lp_error *lp_scope_find_type(const struct lp_scope *scope, const char *name, size_t column,
				    const struct lp_type **ret);

/* A fetch as the kernel spells it: "+8(%si)". One that reads memory is an object there, of no type until it is cast. */
struct lp_error *lp_scope_evaluate_raw(const struct lp_scope *scope, const char *text, size_t column,
				       struct lp_object *ret);

enum lp_variable_kind { LP_VARIABLE_PARAMETER, LP_VARIABLE_LOCAL, LP_VARIABLE_GLOBAL };

struct lp_variable {
	const char *name;
	enum lp_variable_kind kind;
	struct lp_object object;
	Dwarf_Die die; /* addr is NULL for one from BTF or a mark */
};

struct lp_variable_list {
	LP_ITEMS(struct lp_variable);
};

/* Appends those up to a kind, in the source's order, without the ones that an inner block hides. */
void lp_scope_list(const struct lp_scope *scope, enum lp_variable_kind up_to, struct lp_variable_list *list);

/* Appends the ranges in which the variable has a value that a probe can read. */
void lp_scope_live_ranges(const struct lp_scope *scope, const struct lp_variable *variable,
			  struct lp_address_ranges *ranges);

/* A term that tells the calls of one thread or goroutine apart. It is lower for a callee than for its caller. */
const struct lp_term *lp_scope_frame(const struct lp_scope *scope);
const struct lp_term *lp_scope_goroutine(const struct lp_scope *scope);	     /* NULL outside Go code */
const struct lp_term *lp_scope_stack_top(const struct lp_scope *scope);	     /* of that goroutine's stack, or NULL */
const struct lp_term *lp_scope_return_address(const struct lp_scope *scope); /* of the out-of-line function */
const struct lp_term *lp_scope_unsaved_return(const struct lp_scope *scope); /* that, if in a register; else NULL */

/* At the first instruction of a longjmp(): the stack pointer with which the program goes on. */
const struct lp_term *lp_scope_jump_target(const struct lp_scope *scope);

/*
 * Terms that need no entry value, and that hold what some callers in the same unit passed in a register. With another
 * caller they hold anything. Gives how many it stored.
 */
size_t lp_scope_passed_values(const struct lp_scope *scope, uint64_t number, const struct lp_term **values,
			      size_t most);

/* LP_NO_DEBUG if the site's unit describes no variable at all, as under -g1. */
struct lp_error *lp_site_check_has_variables(const struct lp_site *site, size_t column);
