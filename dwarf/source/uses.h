/* What the text does with a variable where it names it. */
#pragma once

#include "internal/dwarf/assignments.h"
#include "internal/dwarf/macros.h"

enum lp_use_kind { LP_USE_NONE, LP_USE_READS, LP_USE_DECLARES, LP_USE_ASSIGNS, LP_USE_LENDS };

struct lp_use {
	enum lp_use_kind kind;
	struct lp_assignment assignment; /* without its lines */
	bool hands_on;			 /* some of the old value may be part of the new */
	bool is_lasting; /* a pointer or a reference is kept, and may be used after any later assignment */
	bool is_hidden;	 /* in a macro or a callee, which may leave it out */
};

/* The name is in a block. It is of no use if it is a member's. Go's `:=` is taken to declare. */
struct lp_use lp_use_of(enum lp_language language, const struct lp_source_token *name, bool is_in_brackets);

/* A name with the members that follow it, and the parentheses that hold nothing else. */
struct lp_source_operand {
	const struct lp_source_token *before, *after;
	bool is_member;
};

struct lp_source_operand lp_operand_at(const struct lp_source_token *name);

/* macros.c. What the token does to the variable as a macro, or what is done to it as an argument if it is that. */
enum lp_use_kind lp_hidden_use(struct lp_macros *macros, const struct lp_source_token *token,
			       const struct lp_source_token *variable);
