/* Addresses that the linker or the loader decides: globals, and exported, thread-local and per-CPU variables. */
#include "../value/arithmetic.h"
#include "variables.h"

#include "internal/dwarf/symbols.h"

#include <gelf.h>

static const char per_cpu_section[] = ".data..percpu";

enum { ANY_TYPE };

/* The first dynamic relocation of a type that is for the name or the address; with neither, for anything of this file.
 */
static bool find_relocation(struct lp_binary *binary, unsigned int type, const char *name, const uint64_t *link_address,
			    struct lp_relocation *ret)
{
	for (*ret = (struct lp_relocation){ 0 }; lp_binary_next_relocation(binary, ret);) {
		bool is_defined = ret->symbol.st_shndx != SHN_UNDEF;

		if (type != ANY_TYPE && ret->type != type)
			continue;
		if (name	   ? strcmp(ret->name, name) == 0
		    : link_address ? is_defined && ret->symbol.st_value == *link_address
				   : is_defined || !ret->name[0])
			return true;
	}
	return false;
}

static bool is_per_cpu(const struct lp_scope *scope, uint64_t link_address)
{
	struct lp_binary *binary = scope->variables->binary;
	const struct lp_section *section =
		binary && lp_scope_is_kernel(scope) ? lp_binary_section_named(binary, per_cpu_section) : NULL;

	return section && link_address - section->link_address < section->size;
}

const struct lp_term *lp_scope_address(const struct lp_scope *scope, uint64_t link_address)
{
	/* The linker leaves 0 or -1 as the address of what it has discarded. */
	bool is_discarded = link_address == UINT64_MAX || (link_address == 0 && !lp_scope_is_kernel(scope));

	if (is_discarded)
		return lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);
	if (scope->site->other_place)
		return lp_term_unknown(scope->arena, "the call is seen to return in another file");
	if (is_per_cpu(scope, link_address))
		return lp_term_unknown(scope->arena, "computed from the address of a per-CPU variable");
	return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_ADDRESS, .number = link_address });
}

static const struct lp_term *read_slot(const struct lp_scope *scope, uint64_t slot, bool is_mapped)
{
	return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_LOAD,
							   .a = lp_scope_address(scope, slot),
							   .size = sizeof(uint64_t),
							   .is_mapped = is_mapped });
}

/* The word that the loader writes for such a relocation; NULL if there is none. */
static const struct lp_term *relocated_word(const struct lp_scope *scope, unsigned int type, const char *name)
{
	struct lp_relocation found;

	return find_relocation(scope->variables->binary, type, name, NULL, &found) ? read_slot(scope, found.slot, false)
										   : NULL;
}

const struct lp_term *lp_scope_called_function(const struct lp_scope *scope, const char *name)
{
	return relocated_word(scope, scope->variables->abi->plt_relocation, name);
}

const struct lp_term *lp_scope_exported(const struct lp_scope *scope, const struct lp_term *address)
{
	struct lp_variables *variables = scope->variables;
	struct lp_relocation relocation;
	bool added;

	if (lp_scope_is_kernel(scope))
		return address;
	if (variables->arch->is_32_bit && lp_binary_kind(variables->binary) != LP_BINARY_PROGRAM)
		return lp_term_unknown(scope->arena,
				       "exported by a 32-bit library, so the program may have the real one");

	uint64_t *slot = lp_map_insert(&variables->got_slots, &address->number, sizeof(address->number), &added);

	if (added &&
	    find_relocation(variables->binary, variables->abi->got_relocation, NULL, &address->number, &relocation))
		*slot = relocation.slot;
	return *slot ? read_slot(scope, *slot, true) : address;
}

static bool find_thread_segment(const struct lp_scope *scope, GElf_Phdr *ret)
{
	for (int i = 0; gelf_getphdr(lp_binary_elf(scope->variables->binary), i, ret); i++)
		if (ret->p_type == PT_TLS)
			return true;
	return false;
}

/* gcc 12 fills the table with the variable's address in the file's image of the block, and not with its offset. */
uint64_t lp_scope_indexed_thread_offset(const struct lp_scope *scope, uint64_t number)
{
	GElf_Phdr segment;
	bool is_address = scope->site->habits.indexes_thread_addresses && find_thread_segment(scope, &segment) &&
			  number - segment.p_vaddr < segment.p_memsz;

	return is_address ? number - segment.p_vaddr : number;
}

/* A program's block is at a fixed distance from the thread pointer. */
static const struct lp_term *program_block(const struct lp_scope *scope, const struct lp_term *thread)
{
	unsigned int gap = scope->variables->abi->thread_block_gap;
	GElf_Phdr segment;

	if (!find_thread_segment(scope, &segment))
		return lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);

	uint64_t below = lp_round_up(segment.p_vaddr + segment.p_memsz, segment.p_align) - segment.p_vaddr;

	return lp_term_with(scope->arena, LP_TERM_ADD, thread, gap ? lp_round_up(gap, segment.p_align) : -below);
}

/* Such a library asks for a version of __tls_get_addr, and musl has no versions. */
static bool is_for_glibc(struct lp_binary *binary)
{
	struct lp_bytes names = lp_section_bytes(lp_binary_section_named(binary, ".dynstr"));

	return !names.size || memmem(names.data, names.size, "GLIBC_2.", strlen("GLIBC_2."));
}

/* A library's is wherever the loader put it, which it wrote into the library's own offset table. */
static const struct lp_term *library_block(const struct lp_scope *scope, const struct lp_term *thread)
{
	const struct lp_abi *abi = scope->variables->abi;
	struct lp_binary *binary = scope->variables->binary;
	struct lp_arena *arena = scope->arena;
	struct lp_relocation found;

	if (find_relocation(binary, abi->thread_offset_relocation, NULL, NULL, &found))
		return lp_term_with(arena, LP_TERM_SUBTRACT,
				    lp_term_binary(arena, LP_TERM_ADD, thread, read_slot(scope, found.slot, false)),
				    found.symbol.st_value + found.addend);

	bool is_glibc = is_for_glibc(binary);
	const struct lp_term *vector =
		lp_term_word_at(arena, thread, is_glibc ? abi->glibc_vector_offset : abi->musl_vector_offset);

	if (find_relocation(binary, abi->thread_descriptor_relocation, NULL, NULL, &found))
		return lp_term_with(
			arena, LP_TERM_SUBTRACT,
			lp_described_thread_local(scope, thread, vector, lp_scope_address(scope, found.slot), is_glibc),
			found.symbol.st_value + found.addend);

	const struct lp_term *module = relocated_word(scope, abi->thread_module_relocation, NULL);

	if (!module)
		return lp_term_unknown(arena, "thread-local, in a block that cannot be found");
	if (!is_glibc)
		return lp_musl_thread_block(arena, vector, module);
	return lp_glibc_thread_block(scope, vector, module,
				     relocated_word(scope, ANY_TYPE, "__tls_get_addr") ?: lp_term_constant(arena, 0));
}

const struct lp_term *lp_scope_thread_local(const struct lp_scope *scope, const struct lp_term *offset)
{
	if (lp_scope_is_kernel(scope) || scope->variables->arch->is_32_bit)
		return lp_term_unknown(scope->arena, "thread-local");

	const struct lp_term *thread = lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_THREAD_POINTER });
	bool is_program = lp_binary_kind(scope->variables->binary) == LP_BINARY_PROGRAM;

	return lp_term_binary(scope->arena, LP_TERM_ADD,
			      is_program ? program_block(scope, thread) : library_block(scope, thread), offset);
}

/* A global one, or else the only one. */
static const struct lp_symbol *data_symbol(struct lp_binary *binary, const char *name)
{
	const struct lp_symbol *global = NULL, *local = NULL;
	bool is_ambiguous = false;

	for (const struct lp_symbol *symbol = NULL; (symbol = lp_binary_symbol_named(binary, name, symbol));) {
		if (symbol->kind != LP_SYMBOL_DATA && symbol->kind != LP_SYMBOL_TLS)
			continue;
		if (symbol->is_global && (!global || symbol->is_default_version))
			global = symbol;
		local = local ?: symbol;
		is_ambiguous |= symbol->link_address != local->link_address;
	}
	return global ?: is_ambiguous ? NULL : local;
}

/* x86-64 before Linux 6.15 links these from address 0, and does not move them with the rest of the kernel. */
static const struct lp_term *on_this_cpu(const struct lp_scope *scope, uint64_t link_address)
{
	struct lp_binary *binary = scope->variables->binary;
	const struct lp_symbol *offsets = data_symbol(binary, "__per_cpu_offset");
	const struct lp_section *section = lp_binary_section_named(binary, per_cpu_section);

	if (lp_binary_kind(binary) != LP_BINARY_KERNEL || !offsets)
		return lp_term_unknown(scope->arena, "a per-CPU variable of a module");

	struct lp_term offset = { .kind = LP_TERM_THREAD_POINTER, .number = offsets->link_address };
	struct lp_term original = { .kind = section->link_address ? LP_TERM_ADDRESS : LP_TERM_CONSTANT,
				    .number = link_address };

	return lp_term_binary(scope->arena, LP_TERM_ADD, lp_term_new(scope->arena, offset),
			      lp_term_new(scope->arena, original));
}

const struct lp_term *lp_scope_variable_address(const struct lp_scope *scope, uint64_t link_address)
{
	return is_per_cpu(scope, link_address) ? on_this_cpu(scope, link_address)
					       : lp_scope_address(scope, link_address);
}

/* A symbol that a linker script defines has no size, but it may be an alias of one that has, as jiffies is. */
static const struct lp_type *type_of_symbol(const struct lp_scope *scope, const struct lp_symbol *symbol)
{
	uint64_t size = symbol->size;

	LP_EACH(alias, lp_binary_symbols(scope->variables->binary))
		if (!size && alias->link_address == symbol->link_address && alias->kind == symbol->kind)
			size = alias->size;
	if (!size)
		return lp_type_void();
	if (size != 1 && size != 2 && size != 4 && size != 8)
		return lp_type_array_of(scope->arena, lp_type_integer(1, false), size);

	/* Nothing says that it has no sign, or that it is an integer at all: hex shows that these are its bits. */
	struct lp_type bits = *lp_type_integer(size, false);

	bits.is_hex = true;
	return lp_arena_copy(scope->arena, &bits, sizeof(bits));
}

bool lp_scope_symbol(const struct lp_scope *scope, const char *name, const struct lp_type *type, struct lp_object *ret)
{
	struct lp_variables *variables = scope->variables;
	const struct lp_symbol *symbol = variables->binary ? data_symbol(variables->binary, name) : NULL;
	const struct lp_term *address = NULL;

	if (symbol && symbol->kind == LP_SYMBOL_TLS)
		address = lp_scope_thread_local(scope, lp_term_constant(scope->arena, symbol->link_address));
	else if (symbol)
		address = lp_scope_exported(scope, lp_scope_variable_address(scope, symbol->link_address));
	else if (type && !lp_scope_is_kernel(scope))
		address = relocated_word(scope, variables->abi->got_relocation, name);
	if (!address)
		return false;
	*ret = lp_object_at(scope->arena, type ?: type_of_symbol(scope, symbol), address);
	return true;
}
