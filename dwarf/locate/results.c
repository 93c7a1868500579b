/*
 * Compilers drop the result of a local function when no caller uses it, and DWARF does not say so. The callers' code
 * does: none of them reads the result register. This knows x86-64, the one architecture that is probed live.
 */
#include "variables.h"

#include "internal/base/string.h"
#include "internal/dwarf/instructions.h"

enum { MAX_INSTRUCTIONS = 200 };

enum use { IGNORES, READS, OVERWRITES };

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !lp_starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static const char *first_mention(const char *text)
{
	static const char *const names[] = { "%rax", "%eax", "%ax", "%al", "%ah", NULL };

	while (*text && !starts_with_any(text, names))
		text++;
	return *text ? text : NULL;
}

static enum use use_in(const char *text)
{
	static const char *const implicit_readers[] = { "clt", "cqt", "cwt", "cbt", "mul", "div", "idiv", NULL };
	static const char *const pure_writers[] = { "mov", "lea", "pop", "set", "cvt", NULL };
	const char *mention = first_mention(text);

	if (starts_with_any(text, implicit_readers) && !strstr(text, "mm"))
		return READS;
	if (!mention || lp_starts_with(text, "nop"))
		return IGNORES;
	if (strcmp(text, "xorl %eax, %eax") == 0)
		return OVERWRITES;
	return starts_with_any(text, pure_writers) && !strpbrk(mention, ",)") ? OVERWRITES : READS;
}

struct search {
	struct lp_binary *binary;
	struct lp_decoder *decoder;
	bool caller_has_result;
	struct lp_map seen;
	struct lp_text text;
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
		if (search->seen.values.count > MAX_INSTRUCTIONS ||
		    !lp_decode(search->decoder, lp_binary_bytes_at(search->binary, address), address, &instruction))
			return true;
		search->text.size = 0;
		lp_decoder_text(search->decoder, &search->text);

		enum use use = use_in(lp_text_string(&search->text));

		if (use != IGNORES)
			return use == READS;
		if (instruction.flow == LP_FLOW_CALL || instruction.flow == LP_FLOW_TRAP)
			return false;
		if (instruction.flow == LP_FLOW_RETURN)
			return search->caller_has_result;
		if (instruction.flow == LP_FLOW_INDIRECT_JUMP ||
		    (instruction.flow == LP_FLOW_BRANCH && is_read_from(search, instruction.target)))
			return true;
	}
}

bool lp_code_reads_result(const struct lp_variables *variables, uint64_t return_address, bool caller_has_result)
{
	LP_SCOPED(lp_decoder) *decoder = NULL;
	LP_SCOPED(lp_error) *err = lp_decoder_new(variables->arch, &decoder);
	struct search search = { variables->binary, decoder, .caller_has_result = caller_has_result };
	bool is_read = err || !variables->abi->has_att_syntax || is_read_from(&search, return_address);

	lp_map_release(&search.seen);
	lp_text_release(&search.text);
	return is_read;
}
