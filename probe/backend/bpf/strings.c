/* Comparing a string in BPF: a loop feeds its bytes to an automaton until the answer is known. */
#include "generator.h"

enum { MAX_STRING_SIZE = 64 << 10 }; /* which takes about a millisecond */

#define WALK(base, start, member) \
	LP_BPF_MEMBER(((struct lp_bpf_place){ base, .offset = (start) }), struct lp_match_state, member)

static struct lp_error *start_state(struct lp_generator *generator, const struct lp_term *match, uint32_t *ret)
{
	LP_EACH(known, &generator->patterns) {
		if (known->match->kind == match->kind && strcmp(known->match->text, match->text) == 0) {
			*ret = known->start;
			return NULL;
		}
	}
	LP_TRY(lp_automaton_add(&generator->automaton, match->text, match->kind == LP_TERM_STRING_GLOB, ret));
	LP_PUSH(&generator->patterns, { match, *ret });
	return NULL;
}

struct lp_error *lp_emit_string_match(struct lp_generator *generator, const struct lp_term *match,
				      struct lp_bpf_place walk, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;
	uint32_t start;

	LP_TRY(start_state(generator, match, &start));
	lp_bpf_store_number(code, WALK(FRAME, walk.offset, state), start);

	lp_emit_loop(generator, &generator->matching, MAX_STRING_SIZE, walk, failed);
	lp_bpf_load(code, R0, WALK(FRAME, walk.offset, state));
	lp_bpf_jump_if_number(code, R0, LP_BPF_ABOVE, LP_STATE_MATCH, failed); /* the two states below are 0 and 1 */
	if (match->kind == LP_TERM_STRING_EQUAL && match->b) { /* the automaton stops at a NUL within its length */
		struct lp_bpf_label done = lp_bpf_label(code);

		lp_bpf_load(code, R1, WALK(FRAME, walk.offset, length));
		lp_bpf_jump_if_number(code, R1, LP_BPF_EQUAL, (int32_t)strlen(match->text), done);
		lp_bpf_set(code, R0, false);
		lp_bpf_here(code, done);
	}
	return NULL;
}

/* Reads the byte at the index in R1 of the walk in R6; past the string's length it is a NUL. */
static void emit_next_byte(struct lp_generator *generator, struct lp_bpf_place byte, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label done = lp_bpf_label(code);

	lp_bpf_store_number(code, byte, 0);
	lp_bpf_load(code, R2, WALK(R6, 0, length));
	lp_bpf_jump_if(code, R1, LP_BPF_NOT_BELOW, R2, done);
	lp_bpf_load(code, R3, WALK(R6, 0, address));
	lp_bpf_apply(code, LP_BPF_ADD, R3, R1);
	lp_bpf_set(code, R2, 1);
	lp_bpf_set_address(code, R1, byte);
	lp_emit_read(generator);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	lp_bpf_here(code, done);
}

static void emit_step(struct lp_generator *generator)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label failed = lp_bpf_label(code), goes_on = lp_bpf_label(code);
	struct lp_bpf_place byte = lp_bpf_slot(code, 1), key = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_apply(code, LP_BPF_MOVE, R6, R2);
	emit_next_byte(generator, byte, failed);
	lp_bpf_copy(code, key, WALK(R6, 0, state));
	lp_bpf_look_up(code, &generator->transitions, key, failed);
	lp_bpf_load(code, R1, byte);
	lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R1, sizeof(uint16_t));
	lp_bpf_apply(code, LP_BPF_ADD, R0, R1);
	lp_bpf_copy(code, WALK(R6, 0, state), (struct lp_bpf_place){ R0, 0, sizeof(uint16_t) });
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_BELOW, LP_FIRST_LIVE_STATE, goes_on);
	lp_bpf_return(code, 1);
	lp_bpf_here(code, goes_on);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, failed);
	lp_bpf_store_number(code, WALK(R6, 0, state), LP_STATE_UNREADABLE);
	lp_bpf_return(code, 1);
}

struct lp_error *lp_finish_string_matches(struct lp_generator *generator)
{
	const struct lp_automaton *automaton = &generator->automaton;

	if (!lp_begin_step(generator, &generator->matching))
		return NULL;
	emit_step(generator);
	LP_TRY(lp_bpf_map_create(&generator->transitions, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), sizeof(struct lp_state),
				 automaton->count));
	for (uint32_t state = LP_FIRST_LIVE_STATE; state < automaton->count; state++)
		LP_TRY(lp_bpf_map_set(&generator->transitions, &state, &automaton->items[state]));
	return NULL;
}
