/* A binary's machine code. */
#include "private.h"

struct lp_error *lp_code_new(struct lp_binary *binary, struct lp_code **ret)
{
	enum lp_binary_kind kind = lp_binary_kind(binary);
	struct lp_decoder *decoder;

	LP_TRY(lp_decoder_new(lp_binary_arch(binary), &decoder));
	*ret = LP_NEW(struct lp_code);
	**ret = (struct lp_code){
		.binary = binary,
		.arch = lp_binary_arch(binary),
		.decoder = decoder,
		.is_kernel = kind == LP_BINARY_KERNEL || kind == LP_BINARY_MODULE,
		.functions = LP_MAP_OF(struct lp_function_code),
		.never_returns = LP_MAP_OF(bool),
	};
	if (kind == LP_BINARY_KERNEL)
		lp_kernel_text_read(*ret);
	return NULL;
}

void lp_code_free(struct lp_code *code)
{
	if (!code)
		return;
	lp_decoder_free(code->decoder);
	lp_kernel_text_release(&code->kernel);
	lp_map_release(&code->functions);
	lp_map_release(&code->never_returns);
	lp_arena_release(&code->arena);
	free(code);
}

uint64_t lp_code_past_padding(struct lp_code *code, uint64_t link_address)
{
	struct lp_instruction instruction;

	while (lp_decode(code->decoder, lp_binary_bytes_at(code->binary, link_address), link_address, &instruction) &&
	       instruction.is_inert)
		link_address += instruction.size;
	return link_address;
}

uint64_t lp_binary_next_call(struct lp_binary *binary, uint64_t callee, uint64_t after)
{
	struct lp_section section;
	uint64_t call = 0;

	for (size_t i = 0; !call && lp_binary_section(binary, i, &section); i++) {
		uint64_t from = LP_MAX(after + 1, section.link_address);

		if (section.is_code && from - section.link_address < section.size)
			call = lp_binary_arch(binary)->find_call(lp_binary_bytes_at(binary, from), from, callee);
	}
	return call;
}

bool lp_code_decode(struct lp_code *code, uint64_t link_address, struct lp_instruction *ret)
{
	if (!lp_decode(code->decoder, lp_binary_bytes_at(code->binary, link_address), link_address, ret))
		return false;
	if (code->is_kernel)
		lp_kernel_text_patch(&code->kernel, ret);
	return true;
}
