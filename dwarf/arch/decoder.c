/* Decoding one instruction at a time, with capstone. */
#include "instruction_set.h"

struct lp_decoder {
	const struct lp_instruction_set *set;
	csh capstone;
	cs_insn *spelled;
	struct lp_bytes last; /* the instruction that was decoded last */
	uint64_t last_address;
};

struct lp_error *lp_decoder_new(const struct lp_arch *arch, struct lp_decoder **ret)
{
	LP_SCOPED(lp_decoder) *decoder = LP_NEW(struct lp_decoder);

	decoder->set = arch ? arch->instructions : NULL;
	if (!decoder->set || cs_open(decoder->set->capstone_arch, decoder->set->capstone_mode, &decoder->capstone))
		return lp_error_new(LP_UNSUPPORTED, "the instructions of this processor cannot be decoded");
	cs_option(decoder->capstone, CS_OPT_SYNTAX, decoder->set->syntax);
	decoder->spelled = cs_malloc(decoder->capstone);
	*ret = LP_TAKE(decoder);
	return NULL;
}

void lp_decoder_free(struct lp_decoder *decoder)
{
	if (decoder && decoder->spelled) {
		cs_free(decoder->spelled, 1);
		cs_close(&decoder->capstone);
	}
	free(decoder);
}

static bool spell(const struct lp_decoder *decoder, struct lp_bytes code, uint64_t address)
{
	return code.size && cs_disasm_iter(decoder->capstone, &code.data, &code.size, &address, decoder->spelled);
}

bool lp_decode(struct lp_decoder *decoder, struct lp_bytes code, uint64_t address, struct lp_instruction *ret)
{
	const struct lp_instruction_set *set = decoder->set;

	*ret = (struct lp_instruction){ .address = address, .size = set->common_size ? set->common_size(code) : 0 };
	if (!ret->size)
		ret->size = spell(decoder, code, address) ? decoder->spelled->size : set->measure(code);
	decoder->last = (struct lp_bytes){ code.data, ret->size };
	decoder->last_address = address;
	if (ret->size)
		set->classify(code, ret);
	return ret->size;
}

/* Details make decoding far slower, so they are on only here. */
struct lp_register_use lp_decode_register_use(struct lp_decoder *decoder, struct lp_bytes code,
					      const struct lp_instruction *instruction)
{
	struct lp_register_use use = { .read = UINT32_MAX };
	cs_insn *details;

	if (decoder->set->register_use_of_code)
		return decoder->set->register_use_of_code(code);
	cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_ON);
	if (decoder->set->register_use &&
	    cs_disasm(decoder->capstone, code.data, code.size, instruction->address, 1, &details)) {
		use = decoder->set->register_use(details, instruction->flow);
		use.is_access_known = true;
		cs_free(details, 1);
	}
	cs_option(decoder->capstone, CS_OPT_DETAIL, CS_OPT_OFF);
	return use;
}

void lp_decoder_text(const struct lp_decoder *decoder, struct lp_text *out)
{
	const cs_insn *spelled = decoder->spelled;

	if (spell(decoder, decoder->last, decoder->last_address))
		lp_text_printf(out, "%s%s%s", spelled->mnemonic, *spelled->op_str ? " " : "", spelled->op_str);
	else
		for (size_t i = 0; i < decoder->last.size; i++)
			lp_text_printf(out, "%s0x%02x", i ? ", " : ".byte ", decoder->last.data[i]);
}
