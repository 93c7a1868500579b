/* Keeps the symbols of files that will be out of reach once the recording is over. */
#include "../symbols/kept.h"
#include "touch.h"

#include "internal/report/pack.h"

struct keeping {
	struct lp_sink sink;
	struct lp_visitor visitor;
	struct lp_sink *next, *analysing;
	struct lp_analysis *analysis;
	struct lp_analysis_options options;
};

static struct keeping *keeping_of(struct lp_sink *sink)
{
	return (struct keeping *)sink;
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	lp_hit_resolve_all(hit);
	return NULL;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct keeping *it = keeping_of(sink);

	LP_TRY(it->next->begin(it->next, header));
	/* Without lines: reading DWARF now would stall the recording, and the encoder looks them up at the end. */
	LP_TRY(lp_analysis_live(&it->options, &it->visitor, &it->analysis, &it->analysing));
	return it->analysing->begin(it->analysing, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct keeping *it = keeping_of(sink);

	LP_TRY(it->next->write(it->next, records));
	return it->analysing->write(it->analysing, records);
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct keeping *it = keeping_of(sink);

	LP_TRY(it->next->end_round(it->next));
	return it->analysing->end_round(it->analysing);
}

static struct lp_error *add_symbols(struct keeping *it)
{
	LP_TRY(it->analysing->end(it->analysing));
	LP_EACH(value, &lp_analysis_symbolizer(it->analysis)->dsos.values) {
		struct lp_dso_state *dso = *value;
		LP_SCOPED(lp_text) bytes = { 0 };

		if (dso->reach && lp_kept_encode(dso, &bytes))
			LP_TRY(lp_sink_add_section(
				it->next, &(struct lp_capture_section){ LP_SYMBOLS_SECTION,
									{ (const uint8_t *)bytes.data, bytes.size } }));
	}
	return NULL;
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct keeping *it = keeping_of(sink);
	LP_SCOPED(lp_error) *adding = it->analysing ? add_symbols(it) : NULL;
	LP_SCOPED(lp_error) *ending = it->next->end(it->next);

	return adding ? LP_TAKE(adding) : LP_TAKE(ending);
}

static void destroy(struct lp_sink *sink)
{
	lp_analysis_free(keeping_of(sink)->analysis);
	free(sink);
}

struct lp_sink *lp_symbol_keeping_sink_new(struct lp_sink *next, const struct lp_notices *notices)
{
	struct keeping *it = LP_NEW(struct keeping);

	it->sink = (struct lp_sink){ begin, write_records, end_round, end, destroy };
	it->visitor.visit = visit;
	it->next = next;
	it->options.notices = notices;
	return &it->sink;
}
