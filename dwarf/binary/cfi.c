/* Flat rows from libdw's call frame states. libdw replays a function's CFI for each question, so answers are kept. */
#include "private.h"

#include "internal/dwarf/cfi.h"

#include <dwarf.h>

/* Rows are compared as bytes, so rules are written member by member into zeroed memory. */
static void set_expression(struct lp_cfi_rule *rule, enum lp_cfi_rule_kind kind, const Dwarf_Op *operations,
			   size_t count)
{
	rule->kind = kind;
	rule->operations = operations;
	rule->operation_count = count;
}

static bool read_cfa(Dwarf_Frame *frame, struct lp_cfi_rule *rule)
{
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
		return false;
	if (count == 1 && operations->atom == DW_OP_bregx) {
		rule->kind = LP_CFI_REGISTER;
		rule->base_register = operations->number;
		rule->offset = operations->number2;
	} else {
		set_expression(rule, LP_CFI_EXPRESSION, operations, count);
	}
	return true;
}

static void read_register(Dwarf_Frame *frame, const struct lp_arch *arch, unsigned int number, struct lp_cfi_rule *rule)
{
	Dwarf_Op simple[3], *operations;
	size_t count;

	if (dwarf_frame_register(frame, number, simple, &operations, &count) != 0)
		return;
	if (!count) {
		/* libdw's own idea of which registers a call keeps is wrong on x86-64: it has rax for rbx. */
		bool is_kept =
			number == arch->return_address_register ? !operations : arch->registers[number].callee_saved;

		rule->kind = is_kept ? LP_CFI_SAME : LP_CFI_UNDEFINED;
		return;
	}
	bool is_value = operations[count - 1].atom == DW_OP_stack_value;

	count -= is_value;
	if (operations != simple) {
		set_expression(rule, is_value ? LP_CFI_EXPRESSION : LP_CFI_AT_EXPRESSION, operations, count);
	} else if (simple[0].atom == DW_OP_regx) {
		rule->kind = LP_CFI_REGISTER;
		rule->base_register = simple[0].number;
	} else {
		rule->kind = is_value ? LP_CFI_CFA : LP_CFI_AT_CFA;
		rule->offset = count > 1 ? simple[1].number : 0;
	}
}

/* Asks for the DWARF only where it will help: reading it can mean unpacking megabytes. */
static Dwarf_CFI *debug_frame(struct lp_binary *binary)
{
	const struct lp_elf_file *file = lp_binary_debug_file(binary);

	if (!file ||
	    !(lp_elf_section_named(file, ".debug_frame", NULL) || lp_elf_section_named(file, ".zdebug_frame", NULL)))
		return NULL;
	return dwarf_getcfi(lp_binary_try_dwarf(binary));
}

static bool find_frame(struct lp_binary *binary, uint64_t link_address, Dwarf_Frame **ret)
{
	if (!binary->cfi.was_opened) {
		/* libdwfl does not apply the relative relocations that a module's .eh_frame would need. */
		binary->cfi.eh_frame = binary->kind == LP_BINARY_MODULE ? NULL : dwarf_getcfi_elf(binary->file->elf);
		binary->cfi.was_opened = true;
	}
	return dwarf_cfi_addrframe(binary->cfi.eh_frame, link_address, ret) == 0 ||
	       dwarf_cfi_addrframe(debug_frame(binary), link_address, ret) == 0;
}

static bool has_no_frame(struct lp_binary *binary, uint64_t link_address)
{
	const struct lp_arch *arch = lp_binary_arch(binary);
	LP_SCOPED_FREE Dwarf_Frame *frame = NULL;
	struct lp_cfi_rule cfa = { 0 };

	return !find_frame(binary, link_address, &frame) ||
	       (read_cfa(frame, &cfa) && cfa.kind == LP_CFI_REGISTER && cfa.base_register == arch->stack_pointer &&
		cfa.offset == arch->call_push_size);
}

static const struct lp_cfi_row *compile_row(struct lp_binary *binary, uint64_t link_address)
{
	const struct lp_arch *arch = lp_binary_arch(binary);
	LP_SCOPED_FREE Dwarf_Frame *frame = NULL;
	struct lp_cfi_row row;

	memset(&row, 0, sizeof(row));
	if (!arch)
		return NULL;
	if (find_frame(binary, link_address, &frame) &&
	    dwarf_frame_info(frame, NULL, NULL, &row.is_signal_frame) >= 0 && read_cfa(frame, &row.cfa))
		for (unsigned int number = 0; number < arch->register_count; number++)
			read_register(frame, arch, number, &row.registers[number]);
	if (arch->correct_frame)
		arch->correct_frame(&(struct lp_cfi_source){ binary, lp_binary_bytes_at, has_no_frame }, link_address,
				    &row);
	if (row.cfa.kind == LP_CFI_UNDEFINED)
		return NULL;
	for (unsigned int number = 0; number < arch->register_count; number++)
		if (row.registers[number].kind != LP_CFI_UNDEFINED && row.registers[number].kind != LP_CFI_SAME)
			row.changed |= 1ULL << number;

	struct lp_map *rows = &binary->cfi.distinct_rows;

	return lp_map_key(rows, lp_map_insert(rows, &row, sizeof(row), NULL), NULL);
}

bool lp_binary_unwind_entry_at(struct lp_binary *binary, uint64_t link_address, struct lp_unwind_entry *ret)
{
	static const uint8_t usual_head[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					      DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const struct lp_section *section = lp_binary_section_named(binary, ".eh_frame_hdr");
	struct lp_bytes bytes = lp_section_bytes(section);
	struct lp_cursor cursor = lp_cursor_at(bytes, sizeof(usual_head) + sizeof(uint32_t), false);
	struct {
		const struct __attribute__((packed)) {
			int32_t function, description; /* from the section's start */
		} * items;
		size_t count;
	} rows = { .count = lp_read_u32(&cursor) };

	rows.items = (const void *)lp_read_bytes(&cursor, rows.count * sizeof(*rows.items)).data;
	if (cursor.overrun || memcmp(bytes.data, usual_head, sizeof(usual_head)) != 0)
		return false;

	uint64_t base = section->link_address;
	size_t begun = LP_COUNT_LEADING(row, &rows, base + row->function <= link_address);

	if (begun)
		*ret = (struct lp_unwind_entry){ base + rows.items[begun - 1].function,
						 begun < rows.count ? base + rows.items[begun].function : UINT64_MAX,
						 base + rows.items[begun - 1].description };
	return begun;
}

const struct lp_cfi_row *lp_binary_cfi_at(struct lp_binary *binary, uint64_t link_address)
{
	binary->cfi.by_address.value_size = sizeof(const struct lp_cfi_row *);

	bool is_new;
	const struct lp_cfi_row **row =
		lp_map_insert(&binary->cfi.by_address, &link_address, sizeof(link_address), &is_new);

	if (is_new)
		*row = compile_row(binary, link_address);
	return *row;
}
