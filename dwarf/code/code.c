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

bool lp_code_decode(struct lp_code *code, uint64_t link_address, struct lp_instruction *ret)
{
	if (!lp_decode(code->decoder, lp_binary_bytes_at(code->binary, link_address), link_address, ret))
		return false;
	if (code->is_kernel)
		lp_kernel_text_patch(&code->kernel, ret);
	return true;
}
