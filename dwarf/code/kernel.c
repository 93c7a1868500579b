/* Where the kernel allows no kprobe, from the tables that it keeps about its own text. */
#include "private.h"

#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

enum table_form {
	TEXT,	   /* the symbols bound code */
	FUNCTIONS, /* they bound the addresses of functions */
	PLACES,	   /* they bound entries that start with the offset of an instruction */
	JUMPS,	   /* the same, for instructions that the kernel switches between a nop and a jump */
	FTRACE_SITES,
};

static const struct {
	const char *start, *end;
	enum table_form form;
	uint8_t entry_size;
	bool is_exception_table;
	const char *refusal;
} tables[] = {
	{ "__noinstr_text_start", "__noinstr_text_end", TEXT,
	  .refusal = "in noinstr text, which is on the kprobe blacklist" },
	{ "__entry_text_start", "__entry_text_end", TEXT,
	  .refusal = "in entry text, which is on the kprobe blacklist" },
	{ "__kprobes_text_start", "__kprobes_text_end", TEXT, .refusal = "in a function on the kprobe blacklist" },
	{ "__start_kprobe_blacklist", "__stop_kprobe_blacklist", FUNCTIONS, 8,
	  .refusal = "in a function on the kprobe blacklist" },
	{ "__start___jump_table", "__stop___jump_table", JUMPS, 16,
	  .refusal = "a jump label, which the kernel patches" },
	{ "__start_static_call_sites", "__stop_static_call_sites", PLACES, 8,
	  .refusal = "a static call, which the kernel patches like a jump label" },
	{ "__start___ex_table", "__stop___ex_table", PLACES, 12, true, "in the exception table, which kprobes refuse" },
	{ "__start_mcount_loc", "__stop_mcount_loc", FTRACE_SITES, 8,
	  .refusal = "in a notrace function, which the kernel does not let kprobe events into" },
};

enum {
	FTRACE_TABLE = LP_COUNT(tables) - 1,
	FTRACE_SITE_REACH = 8, /* it may follow an endbr64 or a bti */
	FTRACE_ROOM = 20,      /* on arm64 it starts the room for patches, which comes before the entry */
};

struct landmarks {
	struct lp_extent tables[LP_COUNT(tables)];
	bool refuses_notrace;
};

static void note_symbol(struct lp_kernel_text *text, const struct lp_arch *arch, const struct lp_symbol *symbol,
			struct landmarks *landmarks)
{
	const char *name = symbol->name;

	/* Only a kernel built without CONFIG_KPROBE_EVENTS_ON_NOTRACE has this function. */
	landmarks->refuses_notrace |= lp_starts_with(name, "__within_notrace_func");
	if (arch->return_thunk && lp_starts_with(name, arch->return_thunk))
		LP_PUSH(&text->return_thunks, symbol->link_address);
	if (arch->indirect_thunk && lp_starts_with(name, arch->indirect_thunk))
		LP_PUSH(&text->indirect_thunks, symbol->link_address);
	for (size_t i = 0; symbol->kind != LP_SYMBOL_FUNCTION && !symbol->size && i < LP_COUNT(tables); i++) {
		if (name[2] != tables[i].start[2] || name[3] != tables[i].start[3])
			continue; /* there are tens of thousands of such labels */
		if (!strcmp(name, tables[i].start))
			landmarks->tables[i].from = symbol->link_address;
		else if (!strcmp(name, tables[i].end))
			landmarks->tables[i].to = symbol->link_address;
	}
}

static void add_entry(struct lp_kernel_text *text, uint32_t table, uint64_t address, uint64_t room)
{
	if (tables[table].form == FUNCTIONS)
		LP_PUSH(&text->banned, { address, address + 1, .item = table });
	else if (tables[table].form == FTRACE_SITES)
		LP_PUSH(&text->traced, { address - FTRACE_SITE_REACH, address + room + 1, .item = table });
	else
		LP_PUSH(&text->reserved, { address, address + 1, .item = table });
}

static void read_table(struct lp_code *code, uint32_t table, struct lp_extent extent)
{
	struct lp_kernel_text *text = &code->kernel;
	struct lp_cursor cursor = { .rest = lp_binary_bytes_at(code->binary, extent.from) };
	bool holds_addresses = tables[table].form == FUNCTIONS || tables[table].form == FTRACE_SITES;
	bool is_relocated = holds_addresses && extent.from < extent.to;

	if (tables[table].form == TEXT) {
		LP_PUSH(&text->banned, { extent.from, extent.to, .item = table });
		return;
	}
	for (uint64_t at = extent.from; at < extent.to && cursor.rest.size; at += tables[table].entry_size) {
		struct lp_cursor entry = { .rest = lp_read_bytes(&cursor, tables[table].entry_size) };
		uint64_t address = holds_addresses ? lp_read_u64(&entry) : at + (int32_t)lp_read_u32(&entry);

		if (address)
			add_entry(text, table, address, 0);
		is_relocated &= !address;
	}
	/* arm64's linker leaves the addresses to the relocations. */
	for (struct lp_relocation it = { 0 }; is_relocated && lp_binary_next_relocation(code->binary, &it);)
		if (extent.from <= it.slot && it.slot < extent.to && it.addend)
			add_entry(text, table, it.addend, FTRACE_ROOM);
}

void lp_kernel_text_read(struct lp_code *code)
{
	struct lp_kernel_text *text = &code->kernel;
	struct landmarks landmarks = { 0 };

	LP_EACH(symbol, lp_binary_symbols(code->binary))
		if (symbol->name[0] == '_' && symbol->name[1] == '_')
			note_symbol(text, code->arch, symbol, &landmarks);
	for (size_t i = 0; i < LP_COUNT(tables); i++) {
		if (landmarks.tables[i].from && (i != FTRACE_TABLE || landmarks.refuses_notrace) &&
		    (!tables[i].is_exception_table || code->arch->refuses_exception_table))
			read_table(code, i, landmarks.tables[i]);
	}
	lp_address_ranges_index(&text->banned);
	lp_address_ranges_index(&text->reserved);
	lp_address_ranges_index(&text->traced);
}

void lp_kernel_text_release(struct lp_kernel_text *text)
{
	LP_RELEASE(&text->banned);
	LP_RELEASE(&text->reserved);
	LP_RELEASE(&text->traced);
	LP_RELEASE(&text->return_thunks);
	LP_RELEASE(&text->indirect_thunks);
}

void lp_kernel_text_patch(const struct lp_kernel_text *text, struct lp_instruction *instruction)
{
	const struct lp_address_range *reserved = lp_address_ranges_find(&text->reserved, instruction->address);
	bool is_jump = instruction->flow == LP_FLOW_JUMP;
	bool returns = is_jump && LP_CONTAINS(&text->return_thunks, instruction->target);

	instruction->is_inert = false; /* a nop is room for something else */
	if (reserved && tables[reserved->item].form == JUMPS) {
		instruction->flow = LP_FLOW_BRANCH;
	} else if (returns || (is_jump && LP_CONTAINS(&text->indirect_thunks, instruction->target))) {
		instruction->flow = returns ? LP_FLOW_RETURN : LP_FLOW_INDIRECT_JUMP;
		instruction->target = 0;
	}
}

static const char *refusal_in(const struct lp_address_ranges *ranges, uint64_t address)
{
	const struct lp_address_range *range = lp_address_ranges_find(ranges, address);

	return range ? tables[range->item].refusal : NULL;
}

static bool follows_exclusive_load(struct lp_code *code, uint64_t address)
{
	const struct lp_section *section = lp_binary_section_at(code->binary, address);

	if (!code->arch->ends_in_exclusive || !section)
		return false;

	uint64_t distance = LP_MIN((uint64_t)LP_LONGEST_EXCLUSIVE_SEQUENCE, address - section->link_address);
	struct lp_bytes before = lp_binary_bytes_at(code->binary, address - distance);

	return before.size >= distance && code->arch->ends_in_exclusive((struct lp_bytes){ before.data, distance });
}

const char *lp_code_refusal(struct lp_code *code, const struct lp_instruction *instruction)
{
	if (follows_exclusive_load(code, instruction->address))
		return lp_hazard_reason(LP_HAZARD_EXCLUSIVE);
	if (!code->is_kernel)
		return lp_hazard_is_avoided(instruction->uprobe_hazard, code->binary)
			       ? lp_hazard_reason(instruction->uprobe_hazard)
			       : NULL;
	return lp_hazard_reason(instruction->kprobe_hazard) ?: refusal_in(&code->kernel.reserved, instruction->address);
}

static const char *section_refusal(struct lp_code *code, uint64_t address)
{
	const struct lp_section *section = lp_binary_section_at(code->binary, address);

	if (!section)
		return NULL;
	if (lp_is_listed(section->name, ".init* .altinstr*"))
		return "in init text, which the kernel frees once it has run";
	if (lp_starts_with(section->name, ".exit") && lp_binary_kind(code->binary) == LP_BINARY_KERNEL)
		return "in exit text, which the kernel frees with its init text";
	return lp_starts_with(section->name, ".noinstr") ? tables[0].refusal : NULL;
}

const char *lp_code_function_refusal(struct lp_code *code, const struct lp_body *body, uint64_t link_address)
{
	const struct lp_kernel_text *text = &code->kernel;

	if (!code->is_kernel)
		return body->routine ? NULL : lp_hazard_reason(lp_hazard_of_assembly(code->binary, link_address));

	const char *refusal = section_refusal(code, link_address) ?: refusal_in(&text->banned, link_address) ?: refusal_in(&text->banned, body->entry);

	if (!refusal && text->traced.count && !lp_address_ranges_find(&text->traced, body->entry))
		return tables[FTRACE_TABLE].refusal;
	return refusal;
}
