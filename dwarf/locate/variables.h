/* What the files behind scope.h share. */
#pragma once

#include "../arch/abi.h"
#include "../types/die_types.h"

#include "internal/dwarf/cfi.h"
#include "internal/dwarf/scope.h"

/* By how much a function's DWARF may place things too high in its frame. Offsets count from the CFA. */
struct lp_frame_shift {
	const struct lp_blocks *blocks;
	int64_t amount;
	int64_t lowest;	       /* of the offsets that may have been shifted */
	int64_t end_of_passed; /* of the parameters on the stack */
	bool is_from_spills;   /* the amount was read off the slots that variables are spilled to */
	bool is_unknown;
};

struct lp_variables {
	const struct lp_arch *arch;
	const struct lp_abi *abi;
	struct lp_binary *binary;
	struct lp_index *index;
	struct lp_code *code;
	struct lp_arena *arena;
	struct lp_type_reader types;
	struct lp_map unit_names; /* what a name means at the top of a unit */
	struct lp_map calls;	  /* by the origin of the function called; a unit is a key once its calls are in */
	struct lp_map got_slots;  /* by the link address of the variable that they lead to */
	LP_VECTOR(const struct lp_symbol *) thread_symbols;
	bool has_sought_thread_symbols;
	struct lp_frame_shift frame_shift; /* of the function that was last asked about */
};

static inline const struct lp_type *lp_scope_type_of(const struct lp_scope *scope, Dwarf_Die *die)
{
	return lp_type_of_die(&scope->variables->types, die);
}

static inline bool lp_scope_is_kernel(const struct lp_scope *scope)
{
	struct lp_binary *binary = scope->variables->binary;

	return !binary || lp_binary_kind(binary) == LP_BINARY_KERNEL || lp_binary_kind(binary) == LP_BINARY_MODULE;
}

/* registers.c and frame.c. Terms are unknown where the site cannot have them. */
const struct lp_term *lp_scope_register(const struct lp_scope *scope, uint64_t number);
const struct lp_term *lp_scope_vector(const struct lp_scope *scope, uint64_t index); /* its low word */
struct lp_object lp_register_object(struct lp_arena *arena, const struct lp_type *type, const struct lp_term *word);
const struct lp_term *lp_scope_mapped(const struct lp_scope *scope, const struct lp_term *base, int64_t offset);
const struct lp_cfi_row *lp_scope_cfi(const struct lp_scope *scope);
bool lp_scope_in_prologue(const struct lp_scope *scope);

/* location.c and operations.c */
struct lp_operations {
	Dwarf_Attribute *attribute; /* NULL for those of the CFI */
	const Dwarf_Op *items;
	size_t count;
	const struct lp_type *value_type; /* of the variable or the piece whose value they compute; or NULL */

	const struct lp_term *object_address; /* of the array that they describe; or NULL */

	/* The value of a variable that an operation refers to. NULL where none may. */
	const struct lp_term *(*value_of)(const struct lp_scope *scope, const Dwarf_Op *op, Dwarf_Die *variable,
					  unsigned int depth);
};

struct lp_piece_list {
	LP_ITEMS(struct lp_piece);
};

uint64_t lp_object_known_bits(const struct lp_object *object);
struct lp_object lp_scope_locate(const struct lp_scope *scope, Dwarf_Die *variable, unsigned int depth);
struct lp_object lp_object_of_bytes(struct lp_arena *arena, const struct lp_type *type, struct lp_bytes bytes);
struct lp_object lp_operations_locate(const struct lp_scope *scope, struct lp_operations operations,
				      const struct lp_type *type, unsigned int depth);

const struct lp_term *lp_scope_cfa(const struct lp_scope *scope);

/* The number that operations compute, or that the register which they name holds. */
const struct lp_term *lp_operations_value(const struct lp_scope *scope, struct lp_operations operations,
					  unsigned int depth);

/* The files of dwarf/quirks make up for faults of compilers. */
#define LP_AMBIGUOUS "the compiler's description of it is ambiguous"

enum { LP_INT_BITS = 32 };

/* The operand of a division, a right shift or the like, as the compiler meant it; it fails where in doubt. */
const struct lp_term *lp_untyped_operand(const struct lp_scope *scope, struct lp_operations operations,
					 const Dwarf_Op *op, const struct lp_term *operand);

/* LLVM may give a register of 64 bits the mask of an int that came before it. This fails where that would matter. */
const struct lp_term *lp_without_leftover_mask(struct lp_arena *arena, const struct lp_term *operand);

/* Where LLVM may not use DW_OP_convert, it extends an integer with operations that assume its upper bits are clear. */
struct lp_extension {
	size_t length; /* in operations; 0 if none starts here */
	unsigned int bits;
	bool is_signed;
};

struct lp_extension lp_spelled_out_extension(const struct lp_site *site, struct lp_operations operations,
					     const Dwarf_Op *op);

static inline bool lp_is_based_register(const Dwarf_Op *op)
{
	return op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
}

/* What a DW_OP_breg0 to DW_OP_breg31 stands for. */
const struct lp_term *lp_based_register(const struct lp_scope *scope, struct lp_operations operations,
					const Dwarf_Op *op);

/* What a DW_OP_fbreg stands for. */
const struct lp_term *lp_frame_address(const struct lp_scope *scope, struct lp_operations operations,
				       const struct lp_term *base, int64_t offset);

/* How many bytes a DW_OP_deref is meant to load. */
unsigned int lp_size_of_load(const struct lp_scope *scope, struct lp_operations operations, const Dwarf_Op *op);

/* Whether a value is computed from the address of a slot on the stack, where its content was meant. */
bool lp_value_lacks_load(const struct lp_site *site, const struct lp_term *value, const struct lp_type *type);

/* Makes unknown each piece of a block's variable that the code shows to be out of date. False if none is. */
bool lp_withhold_stale(const struct lp_scope *scope, Dwarf_Die *block, Dwarf_Die *variable, struct lp_object *object);

/* Moves each piece to the member that it stands for, and drops those that might stand for several. */
struct lp_object lp_with_omitted_pieces(struct lp_arena *arena, struct lp_object object);

/* Makes unknown those bytes of an object in memory whose store is on the wrong side of the site. */
void lp_withhold_misplaced(const struct lp_scope *scope, bool is_variable, struct lp_object *object);

/* Whether the instructions from the function's first up to the site may change the register. */
bool lp_prologue_may_change(const struct lp_scope *scope, uint64_t number);

/* location_list.c. False if the attribute gives no location at the site. */
bool lp_location_at_site(Dwarf_Attribute *attribute, Dwarf_Die *owner, const struct lp_site *site,
			 struct lp_operations *ret);
bool lp_location_is_list(Dwarf_Attribute *attribute);
bool lp_operations_are_static(struct lp_operations operations); /* they give one place for the whole run */

/* linkage.c */
const struct lp_term *lp_scope_address(const struct lp_scope *scope, uint64_t link_address);
const struct lp_term *lp_scope_variable_address(const struct lp_scope *scope, uint64_t link_address); /* on this CPU */
const struct lp_term *lp_scope_thread_local(const struct lp_scope *scope, const struct lp_term *offset);
uint64_t lp_scope_indexed_thread_offset(const struct lp_scope *scope, uint64_t number); /* from the address table */

/* thread_vector.c. A library's block, from the thread's vector, the library's number and its __tls_get_addr. */
const struct lp_term *lp_musl_thread_block(struct lp_arena *arena, const struct lp_term *vector,
					   const struct lp_term *module);
const struct lp_term *lp_glibc_thread_block(const struct lp_scope *scope, const struct lp_term *vector,
					    const struct lp_term *module, const struct lp_term *getter);
const struct lp_term *lp_described_thread_local(const struct lp_scope *scope, const struct lp_term *thread,
						const struct lp_term *vector, const struct lp_term *descriptor,
						bool is_glibc);

/* The offset in its block of a thread-local variable that has no location. False for any other variable. */
bool lp_find_thread_symbol(const struct lp_scope *scope, Dwarf_Die *variable, const struct lp_type *type,
			   uint64_t *offset);

/* Where a library's function is, once this file has called it through its PLT; NULL if it never does. */
const struct lp_term *lp_scope_called_function(const struct lp_scope *scope, const char *name);

/* Where an exported variable of a library is in a process: the program may have its own copy. */
const struct lp_term *lp_scope_exported(const struct lp_scope *scope, const struct lp_term *address);

/* A variable by its ELF symbol; of a type that fits its size if type is NULL. */
bool lp_scope_symbol(const struct lp_scope *scope, const char *name, const struct lp_type *type, struct lp_object *ret);

/* convention.c */
bool lp_site_follows_c_convention(const struct lp_site *site);
struct lp_object lp_scope_passed(const struct lp_scope *scope, const struct lp_signature *signature, size_t index);
struct lp_error *lp_scope_result(const struct lp_scope *scope, size_t column, struct lp_object *ret);
const struct lp_term *lp_scope_result_register(const struct lp_scope *scope);

/* go_results.c */
const struct lp_type *lp_go_result_type(const struct lp_scope *scope, Dwarf_Die *function);
struct lp_object lp_go_result(const struct lp_scope *scope, const struct lp_type *type);

/* callers.c */
bool lp_scope_result_was_dropped(const struct lp_scope *scope, unsigned int result_register);
bool lp_site_may_hide_changes(const struct lp_site *site); /* to its function's signature, with no sign in DWARF */
const struct lp_term *lp_scope_removed_parameter(const struct lp_scope *scope, Dwarf_Die *formal);

/* rust_results.c. For a struct, an enum or an array of up to two words. False if its place is not certain. */
bool lp_rust_small_result(const struct lp_scope *scope, const struct lp_type *type, struct lp_object *ret);

/* A caller may hand a register to its next call without naming it: a float's, and on arm64 any result's. */
enum lp_result_use { LP_RESULT_UNUSED, LP_RESULT_MAY_BE_PASSED_ON, LP_RESULT_READ };

/* results.c. What the code after a call does with that register. */
enum lp_result_use lp_use_of_result(const struct lp_variables *variables, unsigned int number, uint64_t return_address,
				    bool caller_has_result);

/* Whether the function somewhere sets that register alone and returns without using it: so it holds a result. */
bool lp_scope_sets_result(const struct lp_scope *scope, unsigned int number);

/* Whether the function reads what the register held at its entry. */
bool lp_scope_surely_takes(const struct lp_scope *scope, unsigned int number);

/* marks.c */
void lp_scope_list_mark_arguments(const struct lp_scope *scope, struct lp_variable_list *list);

/* locals.c and globals.c */
bool lp_scope_find_local(const struct lp_scope *scope, const char *name, struct lp_object *ret);
bool lp_scope_find_global(const struct lp_scope *scope, const char *name, struct lp_object *ret);
void lp_scope_list_globals(const struct lp_scope *scope, struct lp_variable_list *list);

/* From inside shop::Cart::add, limit may be shop::Cart::limit or shop::limit; from Go's main.run, main.limit. Gives the
 * next of those, or NULL. Start with a length of SIZE_MAX. */
const char *lp_scope_next_qualified(const struct lp_scope *scope, const char *name, size_t *length);

/* For a return that has an entry, the scope there; otherwise the same scope. */
struct lp_scope lp_scope_on_entry(const struct lp_scope *scope);

/* suggest.c: the hint of an error about a name that is not among the candidates, the most similar first. */
struct lp_error *lp_hint_names(struct lp_error *err, const char *name, const char *what,
			       const struct lp_strings *candidates);
