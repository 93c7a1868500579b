/* The text does not say whether `NAME(...);` is a call or a macro that jumps. The code of the statement does. */
#include "../sites/landmarks.h"
#include "equations.h"
#include "internal/dwarf/symbols.h"

static struct lp_unknown *unknown_at(const struct lp_equations *equations, unsigned int line, unsigned int column)
{
	const struct lp_syntax *syntax = equations->syntax;

	return lp_unknown_of(equations,
			     line <= syntax->last_line ? lp_statement_at(syntax, line, column ?: UINT16_MAX) : NULL);
}

static bool starts_with_name(const struct lp_source_statement *statement, const char *name)
{
	return name && memmem(name, strlen(name), statement->first->text, statement->first->length);
}

static bool is_taken_both_ways(const struct lp_weights *weights, const struct lp_block *block)
{
	size_t count = 0;

	LP_EACH(next, &block->successors)
		count += lp_block_weight(weights, *next) != 0;
	return count > 1;
}

void lp_read_statement_code(struct lp_resolver *resolver, const struct lp_copy *copy, const struct lp_weights *weights,
			    struct lp_equations *equations)
{
	struct lp_routine *routine = copy->routine;
	struct lp_statement beside = { .file = lp_routine_definition(routine).file,
				       .body = copy->body,
				       .owner = routine };
	const struct lp_landmarks *landmarks = lp_landmarks_of(resolver, &beside, false);

	LP_EACH(landmark, landmarks) {
		const struct lp_instruction *instruction = &landmark->node->instruction;
		struct lp_unknown *unknown = unknown_at(equations, landmark->line, landmark->column);

		if (unknown && (instruction->flow == LP_FLOW_CALL || instruction->flow == LP_FLOW_JUMP)) {
			const struct lp_symbol *callee = lp_binary_symbol_at(resolver->binary, instruction->target);

			unknown->calls = true;
			unknown->has_named_call |= callee && starts_with_name(unknown->statement, callee->name);
		} else if (unknown && instruction->flow == LP_FLOW_BRANCH && landmark->row->line == landmark->line) {
			unknown->branches |= is_taken_both_ways(weights, landmark->block);
		}
	}
	for (struct lp_routine *callee = routine + 1; callee <= routine + routine->descendant_count;
	     callee += callee->descendant_count + 1) {
		struct lp_position call = callee->is_inlined ? lp_routine_call(callee) : (struct lp_position){ 0 };
		struct lp_unknown *unknown = unknown_at(equations, call.line, call.column);

		if (unknown)
			unknown->has_named_call |= starts_with_name(unknown->statement, lp_routine_name(callee));
	}
}

/* A macro that jumps has a test, or is the last thing in its block. One that is a bare name may have neither left. */
enum lp_leak lp_leak_of(const struct lp_syntax *syntax, const struct lp_unknown *unknown)
{
	const struct lp_source_statement *statement = unknown->statement;
	bool is_macro = lp_statement_may_be_macro(syntax, statement) && !unknown->has_named_call;
	bool is_bare_name = statement->first + 1 == statement->end;

	if (statement->hides_jump || (is_macro && (unknown->branches || statement->ends_block || is_bare_name)) ||
	    (unknown->branches && !unknown->has_named_call && lp_statement_may_hold_macro(syntax, statement)))
		return LP_LEAK_MACRO;
	return unknown->calls ? LP_LEAK_CALL : LP_LEAK_NONE;
}
