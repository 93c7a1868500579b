/* A probe spec, parsed. lineprobe-specs(7) has the grammar. Columns count from 1. */
#pragma once

#include "internal/base/vector.h"
#include "internal/dwarf/expression.h"

enum { LP_MAX_SPEC_LENGTH = 8192, LP_MAX_SPEC_ARGUMENTS = 128 };

enum lp_point_kind {
	LP_POINT_ENTRY,		/* FUNC */
	LP_POINT_OFFSET,	/* FUNC+OFFS */
	LP_POINT_RETURN,	/* FUNC%return */
	LP_POINT_RELATIVE_LINE, /* FUNC:RLN, or NAME:N, where NAME may turn out to be a file */
	LP_POINT_LINE,		/* SRC:ALN[:COLUMN] */
	LP_POINT_PATTERN,	/* FUNC;PATTERN or SRC;PATTERN */
	LP_POINT_ADDRESS,	/* 0xADDRESS */
	LP_POINT_MARK,		/* %PROVIDER:MARK */
};

struct lp_point {
	enum lp_point_kind kind;
	const char *function, *file, *pattern, *provider, *mark; /* NULL where the point has none */
	uint64_t number;					 /* the offset, line or address */
	const char *function_glob; /* for fnmatch(), if the function has a bare *, ? or [; function has no escapes */
	unsigned int source_column;
	size_t column, file_column, number_column;
};

enum lp_argument_kind { LP_ARGUMENT_EXPRESSION, LP_ARGUMENT_PARAMS, LP_ARGUMENT_VARS, LP_ARGUMENT_RAW };

struct lp_argument {
	enum lp_argument_kind kind;
	const char *name;			/* NAME=, or NULL */
	const char *text;			/* between NAME= and :TYPE */
	const char *type;			/* NULL if not given */
	const struct lp_expression *expression; /* $retval is one too, so that $retval->member works */
	size_t column, type_column;
	bool is_in_message; /* then it has a name, given or not */
};

/* `steps` makes three specs of the one that it is given. */
struct lp_spec_steps {
	enum lp_steps_part { LP_STEPS_NONE, LP_STEPS_ENTRY, LP_STEPS_LINES, LP_STEPS_END } part;
	unsigned int depth;
	const struct lp_expression *verdict; /* a condition that drops no hit, but is a field of each; or NULL */
};

struct lp_spec {
	const char *text;
	const char *group, *name; /* NULL if not given */
	struct lp_point point;
	LP_VECTOR(struct lp_argument) arguments;
	const struct lp_expression *condition; /* or NULL */
	size_t arguments_end;		       /* in the text: at the word `if`, or at the end */
	const char *message;		       /* as a catalog has it; or NULL */
	bool tells_calls; /* not in the text: set it for each hit to say which call it belongs to */
	bool ends_span;	  /* likewise: it is the entry or the return of a timed call, which for a coroutine lasts until
			     that is complete */
	const struct lp_spec *choosing_entry; /* likewise, of a return: its entry's spec, if that has a condition */
	struct lp_spec_steps steps;
	struct lp_arena arena;
};

/* An error's subject is the text. A pattern keeps its backslashes, for fnmatch(), and may hold blanks. */
struct lp_error *lp_spec_parse(const char *text, struct lp_spec **ret);
void lp_spec_free(struct lp_spec *spec);
LP_DEFINE_SCOPED(lp_spec)
