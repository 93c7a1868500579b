#include "internal/dwarf/texts.h"

#include "../reader/unit.h"
#include "internal/base/string.h"

#include <sys/stat.h>

struct lp_source_texts {
	struct lp_map searches; /* of struct lp_sources *; what an earlier one found may still be in use */
	struct lp_sources *sources;
	struct lp_map by_source;
	struct lp_map headers, headers_by_spelling; /* for `sources`; the second points into the first */
	int64_t built;
};

static void forget_headers(struct lp_source_texts *texts)
{
	lp_map_release(&texts->headers);
	lp_map_release(&texts->headers_by_spelling);
}

void lp_index_look_for_sources(struct lp_index *index, const char *search, int64_t built)
{
	if (index->texts && !search)
		return;
	if (!index->texts) {
		index->texts = LP_NEW(struct lp_source_texts);
		*index->texts = (struct lp_source_texts){ LP_MAP_OF(struct lp_sources *),   NULL,
							  LP_MAP_OF(struct lp_source_text), LP_MAP_OF(struct lp_header),
							  LP_MAP_OF(struct lp_header *),    built };
	}

	struct lp_sources **sources = lp_map_insert(&index->texts->searches, search ?: "", strlen(search ?: ""), NULL);

	if (*sources != index->texts->sources)
		forget_headers(index->texts);
	index->texts->sources = *sources = *sources ?: lp_sources_new(search);
}

struct lp_source_text *lp_index_text(struct lp_index *index, const char *recorded_path)
{
	struct lp_source_texts *texts = index->texts;
	const struct lp_source *source = texts && recorded_path ? lp_sources_find(texts->sources, recorded_path) : NULL;
	struct lp_source_text *text = source ? lp_map_insert(&texts->by_source, &source, sizeof(source), NULL) : NULL;

	if (text && !text->source)
		*text = (struct lp_source_text){ source, .may_be_edited = source->modified > texts->built };
	return text;
}

struct lp_header *lp_index_header(struct lp_index *index, const char *path)
{
	struct lp_source_texts *texts = index->texts;
	struct lp_header **known = lp_map_insert(&texts->headers_by_spelling, path, strlen(path), NULL);

	if (!*known) {
		/* Most tries miss, and realpath() takes a system call for each component. */
		bool exists = stat(path, &(struct stat){ 0 }) == 0;
		LP_SCOPED_FREE char *real_path = (exists ? realpath(path, NULL) : NULL) ?: lp_strdup(path);

		*known = lp_map_insert(&texts->headers, real_path, strlen(real_path), NULL);
		(*known)->path = lp_map_key(&texts->headers, *known, NULL);
		(*known)->size = lp_sources_size(texts->sources, real_path);
	}
	return *known;
}

const struct lp_lexed_file *lp_text_tokens(struct lp_source_text *text, enum lp_language language)
{
	if (!text->lexed.code.count)
		lp_lex_file(text->source, language, &text->lexed);
	return &text->lexed;
}

void lp_source_texts_free(struct lp_source_texts *texts)
{
	if (!texts)
		return;
	LP_EACH_VALUE(struct lp_source_text, text, &texts->by_source) {
		lp_lexed_file_release(&text->lexed);
		lp_map_release(&text->own_macros.names);
		lp_map_release(&text->flows);
	}
	LP_EACH(sources, &texts->searches.values)
		lp_sources_free(*(struct lp_sources **)*sources);
	forget_headers(texts);
	lp_map_release(&texts->by_source);
	lp_map_release(&texts->searches);
	free(texts);
}
