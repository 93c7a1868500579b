/*
 * Whether a function, or a tail call, can bear the kernel's return probe, which swaps its return address for a
 * trampoline's. That kills a program that unwinds or switches stacks across the frame, and silently drops the returns
 * more than 64 calls deep.
 */
#include "../points/returns.h"
#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/symbols.h"

#include <gelf.h>

enum { MAX_CALLEES = 200 };

/* Each walks or switches the stack, or asks who called it. */
static bool unwinds(const char *symbol)
{
	return lp_is_listed(symbol, "_Unwind_* __cxa_throw* __gxx_personality* __gcc_personality* rust_eh_personality "
				    "swapcontext* setcontext* makecontext* sigaltstack* backtrace* pthread_cancel* "
				    "pthread_exit* dlopen* dlmopen* dlsym* dlvsym*");
}

/* These neither call back, nor throw, nor end the thread when it is cancelled. */
static bool is_self_contained(const char *import)
{
	return lp_is_listed(import, "memchr memcmp memcpy memmove memrchr memset bcmp __mem*_chk "
				    "strcasecmp strcat strchr strcmp strcpy strcspn strdup strlen strncasecmp strncmp "
				    "strncpy strndup strnlen strpbrk strrchr strspn strstr __str*_chk "
				    "strtod strtol strtoll strtoul strtoull malloc calloc realloc free _Zd[la]Pv* "
				    "abort __assert_fail __stack_chk_fail __errno_location __tls_get_addr "
				    "pthread_mutex_lock pthread_mutex_unlock");
}

/* Those of the C and C++ runtimes that may run the program's own code. */
static bool calls_back(const char *import)
{
	return lp_is_listed(import, "_Z* __cxa_* qsort* bsearch lfind lsearch tsearch tfind tdelete twalk* tdestroy "
				    "ftw* nftw* scandir* glob* fts* pthread_once call_once dl* argp_* "
				    "exit thrd_exit raise kill fork");
}

static void note_library(const char *name, struct lp_stack_habits *habits)
{
	bool is_of_c = lp_is_listed(name, "libc.* libm.so* libpthread.so* librt.so* libdl.so* ld-*");

	habits->may_unwind |= !is_of_c;
	habits->imports_only_runtime &= is_of_c || lp_is_listed(name, "libstdc++.so* libc++* libgcc_s.so*");
}

static void note_import(const char *name, struct lp_stack_habits *habits)
{
	habits->may_unwind |= unwinds(name);
	habits->imports_only_runtime &= !lp_is_listed(name, "pthread_cancel* dlopen* dlmopen* *context");
}

static void note_imports(Elf *elf, const struct lp_elf_section *section, struct lp_stack_habits *habits)
{
	const GElf_Shdr *header = &section->header;
	Elf_Data *data = elf_getdata(section->contents, NULL);
	GElf_Sym symbol;
	GElf_Dyn entry;

	for (int i = 0; header->sh_type == SHT_DYNSYM && gelf_getsym(data, i, &symbol); i++)
		if (symbol.st_shndx == SHN_UNDEF)
			note_import(elf_strptr(elf, header->sh_link, symbol.st_name), habits);
	for (int i = 0; header->sh_type == SHT_DYNAMIC && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED)
			note_library(elf_strptr(elf, header->sh_link, entry.d_un.d_val), habits);
}

struct lp_stack_habits lp_stack_habits_of(struct lp_binary *binary)
{
	Elf *elf = lp_binary_elf(binary);
	/* Nothing is known of the program that loads a library, or of what was linked into a static one. */
	bool is_dynamic_program =
		lp_binary_kind(binary) == LP_BINARY_PROGRAM && lp_binary_section_named(binary, ".interp");
	struct lp_stack_habits habits = {
		.is_go = lp_binary_section_named(binary, ".go.buildinfo") ||
			 lp_binary_section_named(binary, ".gopclntab"),
		.may_unwind = !is_dynamic_program || lp_binary_section_named(binary, ".gcc_except_table"),
		.imports_only_runtime = is_dynamic_program,
	};

	LP_EACH_SECTION(section, elf)
		if (is_dynamic_program &&
		    (section.header.sh_type == SHT_DYNSYM || section.header.sh_type == SHT_DYNAMIC))
			note_imports(elf, &section, &habits);
	return habits;
}

/* Over all that may run while the trampoline is in place. */
struct stack_use_walk {
	struct lp_resolver *resolver;
	struct lp_stack_habits habits;
	const struct lp_body *start;
	struct lp_map seen; /* of bodies, by entry */

	bool is_unfit;	    /* it recurses, switches stacks, unwinds or reads its return address */
	bool calls_unknown; /* through a pointer, or too much to look at */
};

const char *lp_import_called_by(struct lp_binary *binary, const struct lp_instruction *instruction)
{
	const struct lp_symbol *symbol = instruction->target ? lp_binary_symbol_at(binary, instruction->target) : NULL;

	return symbol && symbol->kind == LP_SYMBOL_PLT ? symbol->name : NULL;
}

/* These read their return address, or have none. */
static bool is_special(const char *name)
{
	return lp_is_listed(name, "_start setjmp _setjmp __sigsetjmp getcontext vfork __vfork clone* __clone* "
				  "dl* _dl_* mcount _mcount __fentry__ __restore_rt");
}

static void note_call(struct stack_use_walk *walk, const struct lp_instruction *instruction)
{
	const char *import = lp_import_called_by(walk->resolver->binary, instruction);

	if (import) {
		walk->is_unfit |= unwinds(import);
		walk->calls_unknown |=
			!is_self_contained(import) && (!walk->habits.imports_only_runtime || calls_back(import));
		return;
	}

	const struct lp_body *callee =
		instruction->target ? lp_index_body_at(walk->resolver->index, instruction->target) : NULL;

	if (!callee || walk->seen.values.count >= MAX_CALLEES)
		walk->calls_unknown = true;
	else if (callee->entry == walk->start->entry)
		walk->is_unfit = true;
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

static void walk_body(struct stack_use_walk *walk, const struct lp_body *body)
{
	const struct lp_graph *graph = lp_code_graph(walk->resolver->code, body);

	walk->is_unfit |= lp_first_undecoded(graph, body) != 0;
	LP_EACH(node, graph) {
		const struct lp_instruction *instruction = &node->instruction;

		walk->is_unfit |= instruction->loads_stack_pointer || instruction->uprobe_hazard == LP_HAZARD_UNKNOWN ||
				  reads_return_address(walk->resolver, instruction);
		if (instruction->flow == LP_FLOW_CALL || node->leads_outside ||
		    (instruction->flow == LP_FLOW_INDIRECT_JUMP && !node->successors.count))
			note_call(walk, instruction);
	}
}

enum lp_trampoline_fit lp_trampoline_fit(struct lp_resolver *resolver, struct lp_stack_habits habits,
					 const struct lp_body *body, const struct lp_instruction *tail_call)
{
	const struct lp_graph *graph = lp_code_graph(resolver->code, body);
	const struct lp_symbol *symbol = lp_binary_symbol_at(resolver->binary, body->entry);
	struct stack_use_walk walk = { resolver, habits, body, .seen = LP_MAP_OF(const struct lp_body *) };

	if (habits.is_go || lp_hazard_of_return_probes(resolver->binary) || (symbol && is_special(symbol->name)) ||
	    (!tail_call && (!graph->entry || graph->entry->is_jumped_to)))
		return LP_TRAMPOLINE_UNFIT;
	if (tail_call)
		note_call(&walk, tail_call);
	else
		walk_body(&walk, body);
	for (size_t i = 0; i < walk.seen.values.count && !walk.is_unfit && !(walk.calls_unknown && habits.may_unwind);
	     i++)
		walk_body(&walk, *(const struct lp_body **)walk.seen.values.items[i]);
	lp_map_release(&walk.seen);
	if (walk.is_unfit || (walk.calls_unknown && habits.may_unwind))
		return LP_TRAMPOLINE_UNFIT;
	return walk.calls_unknown ? LP_TRAMPOLINE_FITS_UNLESS_DEEP : LP_TRAMPOLINE_FITS;
}
