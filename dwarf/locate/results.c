/*
 * Compilers drop the result of a local function when no caller uses it, and DWARF does not say so. The callers' code
 * does: none of them reads the result register.
 */
#include "variables.h"

#include "internal/dwarf/instructions.h"

enum { MAX_INSTRUCTIONS = 200 };

struct search {
	struct lp_binary *binary;
	struct lp_decoder *decoder;
	uint32_t result; /* the bit of its register */
	bool caller_has_result;
	struct lp_map seen;
};

/* Where it cannot tell, it says yes. */
static bool is_read_from(struct search *search, uint64_t address)
{
	struct lp_instruction instruction;
	bool is_new;

	for (;; address = instruction.flow == LP_FLOW_JUMP ? instruction.target : address + instruction.size) {
		lp_map_insert(&search->seen, &address, sizeof(address), &is_new);
		if (!is_new)
			return false;

		struct lp_bytes code = lp_binary_bytes_at(search->binary, address);

		if (search->seen.values.count > MAX_INSTRUCTIONS ||
		    !lp_decode(search->decoder, code, address, &instruction))
			return true;
		if (instruction.flow == LP_FLOW_RETURN)
			return search->caller_has_result;

		struct lp_register_use use = lp_decode_register_use(search->decoder, code, &instruction);

		if (use.read & search->result)
			return true;
		if (((use.overwritten | use.changed) & search->result) || instruction.flow == LP_FLOW_TRAP)
			return false;
		if (instruction.flow == LP_FLOW_INDIRECT_JUMP ||
		    (instruction.flow == LP_FLOW_BRANCH && is_read_from(search, instruction.target)))
			return true;
	}
}

bool lp_code_reads_result(const struct lp_variables *variables, uint64_t return_address, bool caller_has_result)
{
	LP_SCOPED(lp_decoder) *decoder = NULL;
	LP_SCOPED(lp_error) *err = lp_decoder_new(variables->arch, &decoder);
	struct search search = { variables->binary, decoder, 1u << variables->arch->result_registers[0],
				 .caller_has_result = caller_has_result };
	bool is_read = err || is_read_from(&search, return_address);

	lp_map_release(&search.seen);
	return is_read;
}
