/*
 * What a name in C or C++ may do that does not show where it is used: a macro may jump or assign, and a function may
 * take a reference. Nothing is expanded, and each definition counts, whatever #if it is in.
 */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/tokens.h"

struct lp_macros {
	enum lp_language language;
	struct lp_map names;
	bool is_incomplete; /* some header of the program's own was not read */
};

/* Adds the definitions in a file, whose tokens it borrows. */
void lp_macros_add(struct lp_macros *macros, const struct lp_lexed_file *file);

enum lp_jump { LP_JUMP_RETURN = 1, LP_JUMP_GOTO = 2, LP_JUMP_BREAK = 4, LP_JUMP_CONTINUE = 8 };

/* The set of jumps that the token is, or that may leave the macro that it names. */
unsigned int lp_jumps_of(struct lp_macros *macros, const struct lp_source_token *token);

/* Whether it is written like the call of a macro, which a header that was not read may define. */
bool lp_is_unknown_macro(const struct lp_macros *macros, const struct lp_source_token *token);
