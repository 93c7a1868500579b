/*
 * Whether a function can bear the kernel's return probe, which swaps its return address for a trampoline's. That kills
 * a program that unwinds or switches stacks across the frame, and silently drops the returns more than 64 calls deep.
 */
#include "../points/returns.h"
#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/symbols.h"

#include <fnmatch.h>
#include <gelf.h>

enum { MAX_CALLEES = 200 };

static bool matches_any(const char *name, const char *const *patterns)
{
	for (; name && *patterns; patterns++)
		if (name[0] == (*patterns)[0] && fnmatch(*patterns, name, 0) == 0)
			return true;
	return false;
}

/* Each walks or switches the stack, or asks who called it. */
static bool unwinds(const char *symbol)
{
	static const char *const unwinders[] = { "_Unwind_*",
						 "__cxa_throw*",
						 "__gxx_personality*",
						 "__gcc_personality*",
						 "rust_eh_personality",
						 "swapcontext*",
						 "setcontext*",
						 "makecontext*",
						 "backtrace*",
						 "pthread_cancel*",
						 "pthread_exit*",
						 "dlopen*",
						 "dlmopen*",
						 "dlsym*",
						 "dlvsym*",
						 "sigaltstack*",
						 NULL };

	return matches_any(symbol, unwinders);
}

static bool is_plain_c_library(const char *name)
{
	static const char *const libraries[] = { "libc.*", "libm.so*", "libpthread.so*", "librt.so*", "libdl.so*",
						 "ld-*",   NULL };

	return matches_any(name, libraries);
}

static bool imports_trouble(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;
	GElf_Dyn entry;

	for (int i = 0; header->sh_type == SHT_DYNSYM && gelf_getsym(data, i, &symbol); i++)
		if (unwinds(elf_strptr(elf, header->sh_link, symbol.st_name)))
			return true;
	for (int i = 0; header->sh_type == SHT_DYNAMIC && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED && !is_plain_c_library(elf_strptr(elf, header->sh_link, entry.d_un.d_val)))
			return true;
	return false;
}

struct lp_stack_habits lp_stack_habits_of(struct lp_binary *binary)
{
	struct lp_section found;
	Elf *elf = lp_binary_elf(binary);
	GElf_Shdr header;
	/* Nothing is known of the program that loads a library, or of what was linked into a static one. */
	struct lp_stack_habits habits = {
		.is_go = lp_binary_section_named(binary, ".go.buildinfo", &found) ||
			 lp_binary_section_named(binary, ".gopclntab", &found),
		.may_unwind = lp_binary_kind(binary) != LP_BINARY_PROGRAM ||
			      !lp_binary_section_named(binary, ".interp", &found) ||
			      lp_binary_section_named(binary, ".gcc_except_table", &found),
	};

	for (Elf_Scn *section = NULL; !habits.may_unwind && (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_DYNAMIC))
			habits.may_unwind = imports_trouble(elf, section, &header);
	return habits;
}

/* What may happen while a function is under way. */
struct reach {
	bool recurses, switches_stacks, reads_return_address;
	bool calls_libraries;
	bool calls_unknown; /* through a pointer, or too much to look at */
};

struct walk {
	struct lp_resolver *resolver;
	const struct lp_body *start;
	struct lp_map seen; /* of bodies, by entry */
	struct reach reach;
};

static bool is_library_call(struct lp_resolver *resolver, const struct lp_instruction *instruction)
{
	struct lp_section section;

	return lp_binary_section_at(resolver->binary, instruction->target ?: instruction->reference, &section) &&
	       (lp_starts_with(section.name, ".plt") || lp_starts_with(section.name, ".got"));
}

static void note_call(struct walk *walk, const struct lp_instruction *instruction)
{
	if (is_library_call(walk->resolver, instruction)) {
		walk->reach.calls_libraries = true;
		return;
	}

	const struct lp_body *callee =
		instruction->target ? lp_index_body_at(walk->resolver->index, instruction->target) : NULL;

	if (!callee || walk->seen.values.count >= MAX_CALLEES)
		walk->reach.calls_unknown = true;
	else if (callee->entry == walk->start->entry)
		walk->reach.recurses = true;
	else
		*(const struct lp_body **)lp_map_insert(&walk->seen, &callee->entry, sizeof(callee->entry), NULL) =
			callee;
}

/* As __builtin_return_address() does, to log a caller or to check on it. */
static bool reads_return_address(struct lp_resolver *resolver, const struct lp_instruction *instruction)
{
	if (!instruction->loads_by_stack_pointer && !instruction->loads_by_frame_pointer)
		return instruction->reads_link_register;

	const struct lp_cfi_row *row = lp_binary_cfi_at(resolver->binary, instruction->address);
	const struct lp_arch *arch = resolver->target->arch;

	if (!row)
		return true;

	const struct lp_cfi_rule *saved = &row->registers[arch->return_address_register];

	if (row->cfa.kind != LP_CFI_REGISTER || saved->kind != LP_CFI_AT_CFA)
		return false;
	if ((row->cfa.base_register == arch->stack_pointer) == instruction->loads_by_stack_pointer)
		return instruction->frame_offset == row->cfa.offset + saved->offset;
	/* The frame pointer points at its own saved value, which the return address follows. */
	return instruction->loads_by_frame_pointer && instruction->frame_offset == sizeof(uint64_t);
}

static void walk_body(struct walk *walk, const struct lp_body *body)
{
	LP_EACH(node, lp_code_graph(walk->resolver->code, body)) {
		const struct lp_instruction *instruction = &node->instruction;

		walk->reach.switches_stacks |=
			instruction->loads_stack_pointer || instruction->uprobe_hazard == LP_HAZARD_UNKNOWN;
		walk->reach.reads_return_address |= reads_return_address(walk->resolver, instruction);
		if (instruction->flow == LP_FLOW_CALL ||
		    (instruction->flow == LP_FLOW_INDIRECT_JUMP && !node->successors.count) ||
		    (instruction->target && !lp_extents_contain(body->extents, instruction->target)))
			note_call(walk, instruction);
	}
}

static struct reach reach_of(struct lp_resolver *resolver, const struct lp_body *body)
{
	struct walk walk = { .resolver = resolver, .start = body, .seen = LP_MAP_OF(const struct lp_body *) };

	walk_body(&walk, body);
	for (size_t i = 0; i < walk.seen.values.count && !walk.reach.recurses; i++)
		walk_body(&walk, *(const struct lp_body **)walk.seen.values.items[i]);
	lp_map_release(&walk.seen);
	return walk.reach;
}

static bool calls_through_pointer(struct lp_resolver *resolver, const struct lp_graph *graph)
{
	LP_EACH(node, graph)
		if (node->instruction.flow == LP_FLOW_CALL && !node->instruction.target &&
		    !is_library_call(resolver, &node->instruction))
			return true;
	return false;
}

/* The exits never harm, but at a tail call they come too early for the result. So that is worth a little doubt. */
enum lp_trampoline_fit lp_trampoline_fit(struct lp_resolver *resolver, struct lp_stack_habits habits,
					 const struct lp_body *body, bool has_tail_calls)
{
	const struct lp_graph *graph = lp_code_graph(resolver->code, body);
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, body->entry);
	/* These read their return address, or have none. */
	static const char *const special[] = { "_start",     "setjmp",	   "_setjmp",	   "__sigsetjmp",
					       "getcontext", "vfork",	   "__vfork",	   "clone*",
					       "__clone*",   "dl*",	   "_dl_*",	   "mcount",
					       "_mcount",    "__fentry__", "__restore_rt", NULL };

	if (habits.is_go || lp_hazard_of_return_probes(resolver->binary) || !graph->entry ||
	    graph->entry->is_jumped_to || (symbol && matches_any(symbol->name, special)))
		return LP_TRAMPOLINE_UNFIT;
	if ((habits.may_unwind && !has_tail_calls) || calls_through_pointer(resolver, graph))
		return LP_TRAMPOLINE_UNFIT;

	struct reach reach = reach_of(resolver, body);

	if (reach.recurses || reach.switches_stacks || reach.reads_return_address)
		return LP_TRAMPOLINE_UNFIT;
	if (!reach.calls_unknown && !reach.calls_libraries)
		return LP_TRAMPOLINE_FITS;
	if (habits.may_unwind || (reach.calls_unknown && !has_tail_calls))
		return LP_TRAMPOLINE_UNFIT;
	return reach.calls_unknown ? LP_TRAMPOLINE_FITS_UNLESS_DEEP : LP_TRAMPOLINE_FITS;
}
