/* The instructions of every symbol that holds some of a function's hits. */
#include "../symbols/code.h"
#include "annotation.h"

#include "internal/dwarf/instructions.h"

static const char *label_of_target(struct lp_arena *arena, const struct lp_dso *dso,
				   const struct lp_instruction *instruction)
{
	LP_SCOPED(lp_text) label = { 0 };
	/* A distance of 0, which a relocation is yet to fill, counts from the instruction's end or from its start. */
	bool is_open = instruction->target - instruction->address <= instruction->size;

	if (instruction->target && !(lp_dso_is_unlinked(dso) && is_open))
		lp_dso_label(dso, instruction->target, &label);
	return label.size ? lp_arena_strdup(arena, lp_text_string(&label)) : NULL;
}

/* Returns its size. A byte that starts no instruction stands for itself. */
static size_t add_instruction(struct lp_annotation *annotation, struct lp_annotated_function *function,
			      struct lp_decoder *decoder, const struct lp_function *symbol, struct lp_bytes code,
			      uint64_t address)
{
	struct lp_source_frame line = lp_dso_line(symbol->dso, address);
	struct lp_instruction decoded;
	LP_SCOPED(lp_text) text = { 0 };

	if (lp_decode(decoder, code, address, &decoded)) {
		lp_decoder_text(decoder, &text);
	} else {
		decoded = (struct lp_instruction){ .size = 1 };
		lp_text_printf(&text, ".byte 0x%02x", code.data[0]);
	}
	LP_PUSH(&function->instructions, { .symbol = symbol,
					   .address = address,
					   .text = lp_arena_strdup(&annotation->arena, lp_text_string(&text)),
					   .target = label_of_target(&annotation->arena, symbol->dso, &decoded),
					   .file = line.file,
					   .line = line.line });
	return decoded.size;
}

static struct lp_error *add_symbol(struct lp_annotation *annotation, struct lp_annotated_function *function,
				   const struct lp_function *symbol)
{
	LP_SCOPED(lp_decoder) *decoder = NULL;
	LP_SCOPED(lp_text) code = { 0 };
	const struct lp_arch *arch;

	LP_TRY(lp_dso_read_code(symbol, &code, &arch));
	LP_TRY(lp_decoder_new(arch, &decoder));
	for (size_t at = 0; at < code.size;)
		at += add_instruction(annotation, function, decoder, symbol,
				      (struct lp_bytes){ (const uint8_t *)code.data + at, code.size - at },
				      symbol->link_address + at);
	return NULL;
}

struct lp_error *lp_annotation_disassemble(struct lp_annotation *annotation, struct lp_annotated_function *function)
{
	const struct lp_function *symbol = NULL;
	size_t at = 0;

	LP_EACH(entry, &function->addresses) {
		const struct lp_location *location = (*entry)->location;

		if (!location->symbol)
			return lp_error_new(LP_NOT_FOUND, "they are read from %s, which is not here or has no symbols",
					    location->dso->path);
		if (location->symbol != symbol) {
			symbol = location->symbol;
			at = function->instructions.count;
			LP_TRY(add_symbol(annotation, function, symbol));
		}
		while (at + 1 < function->instructions.count &&
		       function->instructions.items[at + 1].address <= location->address)
			at++;
		if (at < function->instructions.count)
			function->instructions.items[at].hits += (*entry)->hits;
	}
	return NULL;
}
