/* A function's name as a user spells it, and the names in a binary that it stands for. */
#pragma once

#include "internal/base/memory.h"

struct lp_spelling {
	char *text;	  /* without a version or parameters */
	char *bare;	  /* its last component without template arguments: "add" for shop::Cart<int>::add */
	char *parameters; /* "(int,int)" without blanks, or NULL for any */
	char *version;	  /* what follows @ or @@, or NULL for any */
	bool is_glob, is_mangled;
	bool is_whole;	  /* no leading scope was left out, as in ::add */
	bool is_short_go; /* see lp_spelling_matches_go() */
};

/* glob is the name as a pattern, or NULL. The stars of operator* and of Go's (*T).method are not wildcards. */
struct lp_spelling lp_spelling_of(const char *name, const char *glob);
void lp_spelling_release(struct lp_spelling *spelling);
LP_DEFINE_SCOPED_VALUE(lp_spelling)

/* A quick test of a DW_AT_name: false if the function cannot be the one. */
bool lp_spelling_may_match(const struct lp_spelling *spelling, const char *bare_name);

/* Leading scopes, inline namespaces and template arguments may be left out. Either name may be NULL. */
bool lp_spelling_matches(const struct lp_spelling *spelling, const char *source_name, const char *linkage_name);

/* The same for an ELF symbol, whose compiler-made suffix (.isra.0, .cold) is ignored unless it was spelled. */
bool lp_spelling_matches_symbol(const struct lp_spelling *spelling, const char *symbol);

/*
 * A Go name may leave out the front of its import path or its whole package, and the star of its receiver. It gives
 * type arguments where the compiler names their shapes.
 */
bool lp_spelling_matches_go(const struct lp_spelling *spelling, const char *name);

enum lp_symbol_role {
	LP_ROLE_FUNCTION,
	LP_ROLE_CLONE,	  /* a whole copy with parameters of its own: .isra, .constprop */
	LP_ROLE_PART,	  /* the rest of a function whose first statements run elsewhere */
	LP_ROLE_COLD,	  /* unlikely blocks, entered by jumps */
	LP_ROLE_RESOLVER, /* it picks an implementation when the program is loaded */
};

/* stem_length, which may be NULL, gets the length of the name without its suffixes. */
enum lp_symbol_role lp_symbol_role(const char *symbol, size_t *stem_length);

/* The length of a DW_AT_name without its template arguments. */
size_t lp_bare_name_length(const char *name);

char *lp_without_blanks(const char *text); /* for the caller to free */
