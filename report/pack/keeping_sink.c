/* Keeps the symbols of files that will be out of reach once the recording is over. */
#include "../symbols/kept.h"
#include "packing.h"

#include "internal/report/pack.h"

struct keeping {
	struct lp_sink sink;
	struct lp_visitor visitor;
	struct lp_sink *analysing;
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

	LP_TRY(lp_sink_begin(it->sink.next, header));
	/* Without lines: reading DWARF now would stall the recording, and the encoder looks them up at the end. */
	LP_TRY(lp_analysis_live(&it->options, &it->visitor, &it->analysis, &it->analysing));
	return lp_sink_begin(it->analysing, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	return lp_sink_write(sink->next, records) ?: lp_sink_write(keeping_of(sink)->analysing, records);
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	return lp_sink_end_round(sink->next) ?: lp_sink_end_round(keeping_of(sink)->analysing);
}

static struct lp_error *add_symbols(struct keeping *it)
{
	LP_TRY(lp_sink_end(it->analysing));
	LP_EACH_VALUE(struct lp_dso_state, dso, &it->analysis->symbolizer->dsos) {
		LP_SCOPED(lp_text) bytes = { 0 };

		if (dso->reach)
			lp_kept_encode(dso, &bytes);
		if (bytes.size)
			LP_TRY(lp_sink_add_section(it->sink.next, &(struct lp_capture_section){
									  LP_SYMBOLS_SECTION, lp_text_view(&bytes) }));
	}
	return NULL;
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct lp_error *err = keeping_of(sink)->analysing ? add_symbols(keeping_of(sink)) : NULL;

	return lp_error_first(err, lp_sink_end(sink->next));
}

static void release(struct lp_sink *sink)
{
	lp_analysis_free(keeping_of(sink)->analysis);
}

struct lp_sink *lp_symbol_keeping_sink_new(struct lp_sink *next, const struct lp_notices *notices)
{
	struct keeping *it = LP_NEW(struct keeping);

	it->sink = (struct lp_sink){ begin, write_records, end_round, end, release, next };
	it->visitor.visit = visit;
	it->options.notices = notices;
	return &it->sink;
}
