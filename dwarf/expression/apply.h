/* What each kind of expression makes of its operands, once evaluate.c has made objects of those. */
#pragma once

#include "internal/dwarf/expression.h"
#include "internal/dwarf/object.h"
#include "internal/dwarf/scope.h"

#define LP_EMPTY_OPTIONAL "the optional is empty"

/* access.c. Each replaces the object of the left operand by that of the whole expression. */
struct lp_error *lp_apply_member(struct lp_arena *arena, const struct lp_expression *expression, struct lp_object *ret);
struct lp_error *lp_apply_index(struct lp_arena *arena, const struct lp_expression *expression, struct lp_object *ret,
				const struct lp_object *position);
struct lp_error *lp_apply_dereference(struct lp_arena *arena, const struct lp_expression *expression,
				      struct lp_object *ret);
struct lp_error *lp_apply_address(struct lp_arena *arena, const struct lp_expression *expression,
				  struct lp_object *ret);

struct lp_error *lp_apply_slice(struct lp_arena *arena, const struct lp_expression *slice, struct lp_object *ret,
				const struct lp_term *from, const struct lp_term *to);
struct lp_error *lp_apply_length(struct lp_arena *arena, const struct lp_expression *call, struct lp_object *ret);

struct lp_error *lp_ambiguous_member(struct lp_arena *arena, const struct lp_expression *expression,
				     const struct lp_object *whole);

/* typing.c. Likewise. */
struct lp_error *lp_apply_unary(struct lp_arena *arena, const struct lp_expression *operation, struct lp_object *ret);
struct lp_error *lp_apply_binary(struct lp_arena *arena, const struct lp_expression *operation, struct lp_object *ret,
				 const struct lp_object *right);

struct lp_error *lp_apply_cast(struct lp_arena *arena, const struct lp_expression *cast, const struct lp_type *type,
			       struct lp_object *ret);
struct lp_error *lp_apply_choice(struct lp_arena *arena, const struct lp_expression *choice, const struct lp_term *test,
				 struct lp_object *ret, const struct lp_object *otherwise);

/* Whether the object equals a string, or matches it as a glob. */
struct lp_error *lp_apply_match(struct lp_arena *arena, const struct lp_expression *source,
				const struct lp_object *object, const struct lp_expression *string, bool is_glob,
				const struct lp_term **ret);

/* A term that is 0 just when the object is. */
struct lp_error *lp_apply_truth(struct lp_arena *arena, const struct lp_expression *source,
				const struct lp_object *object, const struct lp_term **ret);

/* Replaces what may be nil, though it is no plain pointer, by a number that is 0 just then. */
void lp_object_open_nullable(struct lp_arena *arena, struct lp_object *object);

/* context.c. $duration, $pid, $tid, $goid, $caller and $within(). */
struct lp_error *lp_evaluate_context(const struct lp_scope *scope, const struct lp_expression *expression,
				     struct lp_object *ret);

/* Whether $caller equals a string, or matches it as a glob. */
struct lp_error *lp_match_caller(const struct lp_scope *scope, const struct lp_expression *string, bool is_glob,
				 const struct lp_term **ret);

/* One of several texts that are known before any hit, as the names of an enum, so that nothing is fetched for them. */
struct lp_object lp_object_of_texts(struct lp_arena *arena, const struct lp_strings *texts,
				    const struct lp_term *number);
struct lp_object lp_object_of_text(struct lp_arena *arena, const char *text);

/* libc.c. False where there is no C library. */
bool lp_scope_find_errno(const struct lp_scope *scope, struct lp_object *ret);

/* macros.c: the macros that -g3 describes. */

/* The text with those of the site's line expanded, or NULL if it uses none. */
const char *lp_expand_macros(const struct lp_scope *scope, const char *text);
