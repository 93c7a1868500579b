/* The source files of one binary, each read and lexed once for all that ask about them. The index keeps them. */
#pragma once

#include "internal/dwarf/index.h"
#include "internal/dwarf/macros.h"

struct lp_source_text {
	const struct lp_source *source;
	bool may_be_edited; /* it is newer than the binary */
	struct lp_lexed_file lexed;
	struct lp_macros *macros; /* for includes.c: own_macros, or those of another file of its unit */
	struct lp_macros own_macros;
	struct lp_map flows; /* for assignments.c */
};

/* `search` is as lp_sources_new() takes it; NULL keeps the last. `built` is in seconds since the epoch. */
void lp_index_look_for_sources(struct lp_index *index, const char *search, int64_t built);

/* NULL if the path is, or the file is nowhere to be found. */
struct lp_source_text *lp_index_text(struct lp_index *index, const char *recorded_path);

/* It is lexed when it is first asked for, in that language. */
const struct lp_lexed_file *lp_text_tokens(struct lp_source_text *text, enum lp_language language);

struct lp_unit;

/* What the searches for headers know of a file. */
struct lp_header {
	const char *path; /* the real one, since headers that include each other through ".." have ever longer ones */
	ssize_t size;	  /* -1 if it is nowhere to be found */
	const struct lp_unit *unit; /* of the last search that read it and all that it includes */
	struct lp_macros *macros;   /* of that search */
};

/* It does not read the file. Every path of one file gives the same. */
struct lp_header *lp_index_header(struct lp_index *index, const char *path);

/* includes.c. Those that a file which is at hand can use, as part of the first unit that asks. None in Go and Rust. */
struct lp_macros *lp_index_macros(struct lp_index *index, struct lp_unit *unit, const char *recorded_path);

struct lp_source_texts;

void lp_source_texts_free(struct lp_source_texts *texts);
