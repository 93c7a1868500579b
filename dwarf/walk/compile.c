/* From statements and terms to the instructions of a walk. */
#include "walk.h"

#include "internal/base/map.h"

enum { MAX_INSTRUCTIONS = 1 << 18, PARAMETERS = 2 };

/* A register plus a number. */
struct walk_operand {
	uint8_t base;
	uint64_t number;
};

static const enum lp_walk_operation operations[LP_TERM_KIND_COUNT] = {
	[LP_TERM_ADD] = LP_WALK_ADD,
	[LP_TERM_SUBTRACT] = LP_WALK_SUBTRACT,
	[LP_TERM_MULTIPLY] = LP_WALK_MULTIPLY,
	[LP_TERM_DIVIDE_UNSIGNED] = LP_WALK_DIVIDE,
	[LP_TERM_REMAINDER_UNSIGNED] = LP_WALK_REMAINDER,
	[LP_TERM_BIT_AND] = LP_WALK_AND,
	[LP_TERM_BIT_OR] = LP_WALK_OR,
	[LP_TERM_BIT_XOR] = LP_WALK_XOR,
	[LP_TERM_SHIFT_LEFT] = LP_WALK_SHIFT_LEFT,
	[LP_TERM_SHIFT_RIGHT_UNSIGNED] = LP_WALK_SHIFT_RIGHT,
	[LP_TERM_SHIFT_RIGHT_SIGNED] = LP_WALK_SHIFT_RIGHT_SIGNED,
};

/* The jump that is taken when a comparison holds, and the one for when it does not, which for an order swaps sides. */
static const struct {
	enum lp_walk_operation holds, fails;
} comparisons[LP_TERM_KIND_COUNT] = {
	[LP_TERM_EQUAL] = { LP_WALK_IF_EQUAL, LP_WALK_IF_NOT_EQUAL },
	[LP_TERM_NOT_EQUAL] = { LP_WALK_IF_NOT_EQUAL, LP_WALK_IF_EQUAL },
	[LP_TERM_LESS_UNSIGNED] = { LP_WALK_IF_BELOW, LP_WALK_IF_NOT_ABOVE },
	[LP_TERM_LESS_EQUAL_UNSIGNED] = { LP_WALK_IF_NOT_ABOVE, LP_WALK_IF_BELOW },
	[LP_TERM_LESS_SIGNED] = { LP_WALK_IF_LESS, LP_WALK_IF_NOT_GREATER },
	[LP_TERM_LESS_EQUAL_SIGNED] = { LP_WALK_IF_NOT_GREATER, LP_WALK_IF_LESS },
};

struct lp_walk_label lp_walk_label(struct lp_walk *walk)
{
	LP_PUSH(&walk->positions, 0);
	return (struct lp_walk_label){ walk->positions.count - 1 };
}

void lp_walk_here(struct lp_walk *walk, struct lp_walk_label label)
{
	walk->positions.items[label.index] = walk->instructions.count;
}

static void emit(struct lp_walk *walk, struct lp_walk_instruction instruction, struct walk_operand y)
{
	instruction.b = y.base;
	instruction.number = y.number;
	LP_PUSH(&walk->instructions, instruction);
}

void lp_walk_jump(struct lp_walk *walk, struct lp_walk_label label)
{
	LP_PUSH(&walk->instructions, { .operation = LP_WALK_IF_EQUAL, .target = label.index });
}

static struct lp_walk_label exit_for(struct lp_walk *walk, const char *reason)
{
	LP_EACH(exit, &walk->attempt->exits)
		if (strcmp(exit->reason, reason) == 0)
			return exit->label;
	return LP_PUSH(&walk->attempt->exits, { reason, lp_walk_label(walk) })->label;
}

static uint8_t new_register(struct lp_walk *walk)
{
	walk->is_too_large |= walk->variable_count >= LP_WALK_FRAME_SIZE;
	return LP_WALK_LOCAL + walk->variable_count++ % LP_WALK_FRAME_SIZE;
}

static bool has_variable(const struct lp_term *term)
{
	return lp_term_has(term, LP_TERM_VARIABLE);
}

/* Whether it is computed before the walk starts. The machine takes a shift's count and a divisor as they come. */
static bool is_input(const struct lp_term *term)
{
	switch (term->kind) {
	case LP_TERM_UNKNOWN:
	case LP_TERM_CONSTANT:
	case LP_TERM_VARIABLE:
	case LP_TERM_SIGN_EXTEND:
	case LP_TERM_AND:
	case LP_TERM_OR:
	case LP_TERM_SELECT:
	case LP_TERM_REQUIRE:
		return false;
	case LP_TERM_LOAD:
		return term->moment == LP_ENTRY_VALUE && !has_variable(term);
	case LP_TERM_DIVIDE_UNSIGNED:
	case LP_TERM_REMAINDER_UNSIGNED:
	case LP_TERM_SHIFT_LEFT:
	case LP_TERM_SHIFT_RIGHT_UNSIGNED:
	case LP_TERM_SHIFT_RIGHT_SIGNED:
		return term->b->kind != LP_TERM_CONSTANT && !has_variable(term);
	default:
		return !operations[term->kind] && !comparisons[term->kind].holds;
	}
}

static uint8_t input_register(struct lp_walk *walk, const struct lp_term *term)
{
	size_t index = 0;

	while (index < walk->inputs.count && !lp_term_equal(walk->inputs.items[index], term))
		index++;
	if (index == walk->inputs.count)
		LP_PUSH(&walk->inputs, term);
	walk->is_too_large |= LP_WALK_FIRST_INPUT + index >= LP_WALK_GLOBALS || has_variable(term);
	return LP_WALK_FIRST_INPUT + index;
}

static void compute(struct lp_walk *walk, uint8_t to, const struct lp_term *term);

static struct walk_operand operand_of(struct lp_walk *walk, const struct lp_term *term)
{
	int64_t offset;

	if (!term || term->kind == LP_TERM_CONSTANT)
		return (struct walk_operand){ LP_WALK_ZERO, term ? term->number : 0 };
	term = lp_term_base(term, &offset);
	if (term->kind == LP_TERM_VARIABLE)
		return (struct walk_operand){ term->number, offset };
	if (is_input(term))
		return (struct walk_operand){ input_register(walk, term), offset };

	uint8_t temporary = new_register(walk);

	compute(walk, temporary, term);
	return (struct walk_operand){ temporary, offset };
}

static void move(struct lp_walk *walk, uint8_t to, struct walk_operand from)
{
	emit(walk, (struct lp_walk_instruction){ .operation = LP_WALK_ADD, .to = to }, from);
}

static uint8_t register_of(struct lp_walk *walk, const struct lp_term *term)
{
	struct walk_operand operand = operand_of(walk, term);

	if (!operand.number)
		return operand.base;

	uint8_t temporary = new_register(walk);

	move(walk, temporary, operand);
	return temporary;
}

void lp_walk_emit(struct lp_walk *walk, struct lp_walk_instruction instruction, const struct lp_term *x,
		  const struct lp_term *y)
{
	unsigned int variable_count = walk->variable_count;

	if (instruction.operation == LP_WALK_LOAD || instruction.operation >= LP_WALK_COPY)
		instruction.target = exit_for(walk, walk->attempt->reason).index;
	instruction.a = register_of(walk, x);
	emit(walk, instruction, operand_of(walk, y));
	walk->variable_count = variable_count;
}

static void branch(struct lp_walk *walk, const struct lp_term *test, bool if_true, struct lp_walk_label label)
{
	struct lp_walk_instruction jump = { .target = label.index };

	if (test->kind == LP_TERM_CONSTANT) {
		if ((test->number != 0) == if_true)
			lp_walk_jump(walk, label);
	} else if (test->kind == LP_TERM_AND || test->kind == LP_TERM_OR) {
		struct lp_walk_label otherwise = lp_walk_label(walk);
		bool decides = test->kind == LP_TERM_OR;

		branch(walk, test->a, decides, decides == if_true ? label : otherwise);
		branch(walk, test->b, if_true, label);
		lp_walk_here(walk, otherwise);
	} else if (comparisons[test->kind].holds) {
		bool swaps = !if_true && test->kind != LP_TERM_EQUAL && test->kind != LP_TERM_NOT_EQUAL;

		jump.operation = if_true ? comparisons[test->kind].holds : comparisons[test->kind].fails;
		lp_walk_emit(walk, jump, swaps ? test->b : test->a, swaps ? test->a : test->b);
	} else {
		jump.operation = if_true ? LP_WALK_IF_NOT_EQUAL : LP_WALK_IF_EQUAL;
		lp_walk_emit(walk, jump, NULL, test);
	}
}

void lp_walk_jump_if(struct lp_walk *walk, const struct lp_term *test, struct lp_walk_label label)
{
	branch(walk, test, true, label);
}

void lp_walk_jump_unless(struct lp_walk *walk, const struct lp_term *test, struct lp_walk_label label)
{
	branch(walk, test, false, label);
}

void lp_walk_check(struct lp_walk *walk, const struct lp_term *test)
{
	if (test)
		branch(walk, test, false, exit_for(walk, walk->attempt->reason));
}

static void choose(struct lp_walk *walk, uint8_t to, const struct lp_term *test, const struct lp_term *then,
		   const struct lp_term *otherwise)
{
	struct lp_walk_label is_false = lp_walk_label(walk), done = lp_walk_label(walk);

	branch(walk, test, false, is_false);
	compute(walk, to, then);
	lp_walk_jump(walk, done);
	lp_walk_here(walk, is_false);
	compute(walk, to, otherwise);
	lp_walk_here(walk, done);
}

/* The register is written last, so the term may use it. */
static void compute(struct lp_walk *walk, uint8_t to, const struct lp_term *term)
{
	struct lp_arena *arena = walk->arena;
	struct lp_walk_instruction instruction = { .operation = operations[term->kind], .to = to };

	if (term->kind == LP_TERM_CONSTANT || term->kind == LP_TERM_VARIABLE || is_input(term)) {
		move(walk, to, operand_of(walk, term));
	} else if (instruction.operation) {
		lp_walk_emit(walk, instruction, term->a, term->b);
	} else if (term->kind == LP_TERM_UNKNOWN) {
		lp_walk_jump(walk, exit_for(walk, term->text));
	} else if (term->kind == LP_TERM_LOAD) {
		instruction.operation = LP_WALK_LOAD;
		instruction.size = term->size;
		lp_walk_emit(walk, instruction, NULL, term->a);
	} else if (term->kind == LP_TERM_SIGN_EXTEND) {
		const struct lp_term *high = lp_term_with(arena, LP_TERM_SHIFT_LEFT, term->a, 64 - term->b->number);

		compute(walk, to, lp_term_with(arena, LP_TERM_SHIFT_RIGHT_SIGNED, high, 64 - term->b->number));
	} else if (term->kind == LP_TERM_REQUIRE) {
		branch(walk, term->a, false, exit_for(walk, term->text));
		compute(walk, to, term->b);
	} else if (term->kind == LP_TERM_SELECT) {
		choose(walk, to, term->a, term->b, term->c);
	} else {
		choose(walk, to, term, lp_term_constant(arena, 1), lp_term_constant(arena, 0));
	}
}

const struct lp_term *lp_walk_register(struct lp_walk *walk, unsigned int number)
{
	return lp_term_new(walk->arena, (struct lp_term){ .kind = LP_TERM_VARIABLE, .number = number });
}

const struct lp_term *lp_walk_variable(struct lp_walk *walk, const struct lp_term *value)
{
	const struct lp_term *variable = lp_walk_register(walk, new_register(walk));

	lp_walk_set(walk, variable, value);
	return variable;
}

void lp_walk_set(struct lp_walk *walk, const struct lp_term *variable, const struct lp_term *value)
{
	compute(walk, variable->number, value);
}

void lp_walk_add(struct lp_walk *walk, const struct lp_term *variable, int64_t amount)
{
	lp_walk_set(walk, variable, lp_offset(walk->arena, variable, amount));
}

void lp_walk_call(struct lp_walk *walk, struct lp_walk_label routine, const struct lp_term *first,
		  const struct lp_term *second)
{
	unsigned int frame = walk->variable_count;

	new_register(walk);
	lp_walk_variable(walk, first);
	lp_walk_variable(walk, second);
	LP_PUSH(&walk->instructions, { .operation = LP_WALK_CALL, .size = frame, .target = routine.index });
	walk->variable_count = frame;
}

void lp_walk_begin_routine(struct lp_walk *walk, struct lp_walk_label routine, const struct lp_term **first,
			   const struct lp_term **second)
{
	lp_walk_here(walk, routine);
	walk->variable_count = 1 + PARAMETERS;
	*first = lp_walk_register(walk, LP_WALK_LOCAL + 1);
	*second = lp_walk_register(walk, LP_WALK_LOCAL + 2);
}

void lp_walk_begin_attempt(struct lp_walk *walk, struct lp_attempt *attempt, const char *reason)
{
	*attempt = (struct lp_attempt){ walk->attempt, reason, .variable_count = walk->variable_count };
	walk->attempt = attempt;
}

void lp_walk_end_attempt(struct lp_walk *walk, lp_failure_handler *handle)
{
	struct lp_attempt *attempt = walk->attempt;
	struct lp_walk_label done = lp_walk_label(walk);

	walk->attempt = attempt->outer;
	walk->variable_count = attempt->variable_count;
	LP_EACH(exit, &attempt->exits) {
		lp_walk_jump(walk, done);
		lp_walk_here(walk, exit->label);
		handle(walk, exit->reason);
	}
	lp_walk_here(walk, done);
	LP_RELEASE(&attempt->exits);
}

struct lp_walk_block lp_walk_open_block(struct lp_walk *walk, const struct lp_term *test)
{
	struct lp_walk_block block = { lp_walk_label(walk), lp_walk_label(walk), true };

	lp_walk_here(walk, block.start);
	branch(walk, test, false, block.end);
	return block;
}

void lp_walk_close_block(struct lp_walk *walk, struct lp_walk_block *block, bool repeats)
{
	if (repeats)
		lp_walk_jump(walk, block->start);
	lp_walk_here(walk, block->end);
	block->is_open = false;
}

static const struct lp_term *make_term(struct lp_walk *walk, uint32_t most_steps, uint32_t tape_size)
{
	size_t size = walk->instructions.count * sizeof(*walk->instructions.items);
	struct lp_walk_program *program = LP_ARENA_NEW(walk->arena, struct lp_walk_program);
	const struct lp_term *inputs = lp_term_constant(walk->arena, 0);

	LP_EACH(instruction, &walk->instructions)
		instruction->target = walk->positions.items[instruction->target];
	*program = (struct lp_walk_program){ lp_arena_copy(walk->arena, walk->instructions.items, size),
					     walk->instructions.count, most_steps, tape_size };
	for (size_t i = walk->inputs.count; i--;)
		inputs = lp_term_binary(walk->arena, LP_TERM_LIST, walk->inputs.items[i], inputs);
	return lp_term_new(walk->arena, (struct lp_term){ .kind = LP_TERM_WALK,
							  .number = lp_hash(program->instructions, size),
							  .program = program,
							  .a = inputs });
}

const struct lp_term *lp_walk_finish(struct lp_walk *walk, uint32_t most_steps, uint32_t tape_size)
{
	lp_walk_label(walk); /* an instruction that does not jump names label 0 */
	LP_PUSH(&walk->instructions, { .operation = LP_WALK_STOP });

	const struct lp_term *term = walk->is_too_large || walk->instructions.count > MAX_INSTRUCTIONS
					     ? lp_term_unknown(walk->arena, "too complex to walk")
					     : make_term(walk, most_steps, tape_size);

	LP_RELEASE(&walk->instructions);
	LP_RELEASE(&walk->positions);
	LP_RELEASE(&walk->inputs);
	return term;
}
