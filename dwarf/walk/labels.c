#include "labels.h"

uint16_t lp_tape_token(struct lp_tape_writer *writer, struct lp_recipe label)
{
	const struct lp_recipe *item = label.count ? label.items : &label;
	const char *text = label.name ?: label.term && label.term->kind == LP_TERM_UNKNOWN ? label.term->text : "";
	uint64_t key[] = { label.kind,
			   label.size,
			   label.name != NULL,
			   label.extra ? label.extra->number + 1 : 0,
			   label.is_map | label.is_terminated << 1 | label.is_bytes << 2,
			   item->kind,
			   item->is_signed | item->is_hex << 1 | item->is_function << 2,
			   (uintptr_t)item->enumerators,
			   lp_hash(text, strlen(text)) };
	bool added;
	uint16_t *token = lp_map_insert(&writer->tokens, key, sizeof(key), &added);

	if (added) {
		if (!label.term || label.term->kind != LP_TERM_UNKNOWN)
			label.term = lp_term_constant(writer->walk.arena, 0);
		*token = LP_TOKEN_FIRST_LABEL + writer->labels.count;
		writer->walk.is_too_large |= writer->labels.count >= LP_MAX_LABELS;
		LP_PUSH(&writer->labels, label);
	}
	return *token;
}

void lp_tape_put(struct lp_tape_writer *writer, uint16_t token)
{
	lp_walk_emit(&writer->walk, (struct lp_walk_instruction){ .operation = LP_WALK_PUT, .token = token }, NULL,
		     NULL);
}

void lp_tape_put_label(struct lp_tape_writer *writer, struct lp_recipe label)
{
	lp_tape_put(writer, lp_tape_token(writer, label));
}

/* The sign and exponent of a long double come first, as a number of their own. */
void lp_tape_put_number(struct lp_tape_writer *writer, const struct lp_recipe *number)
{
	struct lp_walk *walk = &writer->walk;
	struct lp_recipe label = *number;
	const struct lp_term *term = number->term;

	label.name = NULL;
	label.term = label.when = NULL;
	label.object = NULL;
	if (term->kind == LP_TERM_SIGN_EXTEND && term->b->number == number->size * 8)
		term = term->a; /* the reader extends it */
	if (number->extra) {
		term = lp_walk_variable(walk, term);
		label.extra = lp_term_constant(walk->arena, 0);
	}

	struct lp_walk_instruction put = { .operation = LP_WALK_PUT,
					   .size = number->size,
					   .token = lp_tape_token(writer, label) };

	if (number->extra)
		lp_walk_emit(walk, put, NULL, number->extra);
	lp_walk_emit(walk, put, NULL, term);
}

void lp_tape_put_unavailable(struct lp_walk *walk, const char *reason)
{
	lp_tape_put_label(
		(struct lp_tape_writer *)walk,
		(struct lp_recipe){ .kind = LP_VALUE_UNSIGNED, .term = lp_term_unknown(walk->arena, reason) });
}

void lp_tape_put_broken(struct lp_walk *walk, const char *reason)
{
	lp_tape_put((struct lp_tape_writer *)walk, LP_TOKEN_BROKEN);
	lp_tape_put_unavailable(walk, reason);
}
