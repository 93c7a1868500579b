/* The source files of one binary, each read and lexed once for all that ask about them. The index keeps them. */
#pragma once

#include "internal/dwarf/index.h"
#include "internal/dwarf/macros.h"

struct lp_source_text {
	const struct lp_source *source;
	bool may_be_edited; /* it is newer than the binary */
	struct lp_lexed_file lexed;
	struct lp_macros macros;
	struct lp_map flows; /* for assignments.c */
};

/* `search` is as lp_sources_new() takes it; NULL keeps the last. `built` is in seconds since the epoch. */
void lp_index_look_for_sources(struct lp_index *index, const char *search, int64_t built);

/* NULL if the path is, or the file is nowhere to be found. */
struct lp_source_text *lp_index_text(struct lp_index *index, const char *recorded_path);

/* It is lexed when it is first asked for, in that language. */
const struct lp_lexed_file *lp_text_tokens(struct lp_source_text *text, enum lp_language language);

struct lp_unit;

/* includes.c. Those that a file which is at hand can use, as part of the first unit that asks. None in Go and Rust. */
struct lp_macros *lp_index_macros(struct lp_index *index, struct lp_unit *unit, const char *recorded_path);

struct lp_source_texts;

void lp_source_texts_free(struct lp_source_texts *texts);
