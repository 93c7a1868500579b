/* What the text does with a variable where it names it. */
#pragma once

#include "internal/dwarf/assignments.h"
#include "internal/dwarf/tokens.h"

enum lp_use_kind { LP_USE_NONE, LP_USE_READS, LP_USE_DECLARES, LP_USE_ASSIGNS, LP_USE_LENDS };

struct lp_use {
	enum lp_use_kind kind;
	struct lp_assignment assignment; /* without its lines */
	bool hands_on;			 /* some of the old value may be part of the new */
};

/* The name is in a block. It is of no use if it is a member's. Go's `:=` is taken to declare. */
struct lp_use lp_use_of(enum lp_language language, const struct lp_source_token *name, bool is_in_brackets);
