/* The rule for losses, as the recorder's conditions meet it. */
#include "unit.h"

#include "internal/dwarf/recipe.h"
#include "internal/report/analysis.h"
#include "internal/report/calls.h"

enum event { ENTER, RETURN, LOSS };

struct step {
	enum event event;
	uint32_t cpu;
	uint16_t misc; /* of a loss */
};

/* Keeps nothing but the number of returns that passed. */
struct counter {
	struct lp_sink sink;
	size_t returns;
};

static struct lp_error *count_returns(struct lp_sink *sink, struct lp_bytes bytes)
{
	struct lp_cursor records = { .rest = bytes };

	for (struct lp_record record; lp_record_next(&records, &record);) {
		struct lp_cursor body = lp_record_body(&record, false);

		((struct counter *)sink)->returns += record.type == PERF_RECORD_SAMPLE && lp_read_u64(&body) == RETURN;
	}
	return NULL;
}

/* As for 'f%return if x', where x is known only from a helper at the entry. */
static void describe_probe(struct lp_capture_header *header)
{
	static const uint64_t ids[] = { ENTER, RETURN };
	static const char *const names[] = { "enter", "leave" };
	struct lp_catalog_probe probe = { "leave", "f%return if x", "/f", .needs_pairing = true,
					  .has_condition = true };
	struct lp_term x = { .kind = LP_TERM_FETCHED, .moment = LP_ON_ENTRY };
	struct lp_recipes recipes = { .fields.kind = LP_VALUE_STRUCT,
				      .condition = &x,
				      .pair = 1,
				      .frame = lp_term_constant(&header->arena, 4096) };
	struct lp_catalog_site sites[] = { { LP_SITE_ENTRY, .recipes = &recipes },
					   { LP_SITE_RETURN, .recipes = &recipes } };
	struct lp_catalog_event events[LP_COUNT(ids)];
	LP_SCOPED(lp_catalog) catalog = { 0 };
	LP_SCOPED(lp_text) encoded = { 0 };

	LP_PUSH(&catalog.probes, &probe);
	for (size_t i = 0; i < LP_COUNT(ids); i++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
						.config = i + 1,
						.sample_id_all = true,
						.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID |
							       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW };
		const char *format =
			lp_arena_format(&header->arena,
					"name: %s\nID: %zu\nformat:\n"
					"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
					"\tfield:u32 x;\toffset:8;\tsize:4;\tsigned:0;\n\nprint fmt: \"\"\n",
					names[i], i + 1);

		events[i] = (struct lp_catalog_event){ "g", names[i], &probe, i == ENTER, &sites[i], .site_count = 1 };
		LP_PUSH(&catalog.events, &events[i]);
		LP_PUSH(&header->events,
			{ attr, lp_arena_format(&header->arena, "g:%s", names[i]), &ids[i], 1, format });
	}
	lp_catalog_encode(&catalog, &encoded);
	LP_PUSH(&header->sections,
		{ LP_CATALOG_SECTION, { lp_arena_copy(&header->arena, encoded.data, encoded.size), encoded.size } });
}

static struct lp_error *send_step(struct lp_sink *sink, const struct step *step, uint64_t time)
{
	const uint64_t thread = 7ULL << 32 | 7, raw_size = 12, x = 1;
	struct {
		struct perf_event_header header;
		uint64_t words[6];
	} sample = { { PERF_RECORD_SAMPLE, 0, sizeof(sample) },
		     { step->event, thread, time, step->cpu, raw_size, x << 32 } },
	  loss = { { PERF_RECORD_LOST, step->misc, sizeof(loss) },
		   { ENTER, !step->misc, thread, time, step->cpu, ENTER } };

	return lp_sink_write(sink,
			     (struct lp_bytes){ (uint8_t *)(step->event == LOSS ? &loss : &sample), sizeof(sample) });
}

static void a_condition_takes_no_entry_value_that_may_be_an_earlier_calls(void **state)
{
	enum { OPENS = LP_MISC_GAP_OPENS, CLOSES = LP_MISC_GAP_CLOSES };
	static const struct {
		const char *name;
		bool passes;
		struct step steps[4]; /* up to the return */
	} cases[] = {
		{ "a move with no loss", true, { { ENTER, 0, 0 }, { RETURN, 1, 0 } } },
		{ "a loss in the call", false, { { ENTER, 0, 0 }, { LOSS, 1, 0 }, { RETURN, 0, 0 } } },
		{ "a call after a loss", true, { { LOSS, 0, 0 }, { ENTER, 0, 0 }, { RETURN, 0, 0 } } },
		{ "a move after a loss", false, { { LOSS, 0, 0 }, { ENTER, 0, 0 }, { RETURN, 1, 0 } } },
		{ "a call in a gap", false, { { LOSS, 1, OPENS }, { ENTER, 0, 0 }, { RETURN, 0, 0 } } },
		{ "a call out of a gap",
		  false,
		  { { LOSS, 1, OPENS }, { ENTER, 0, 0 }, { LOSS, 1, CLOSES }, { RETURN, 0, 0 } } },
		{ "a move after a gap",
		  true,
		  { { LOSS, 1, OPENS }, { LOSS, 1, CLOSES }, { ENTER, 0, 0 }, { RETURN, 1, 0 } } },
	};
	LP_SCOPED(lp_capture_header) header = { 0 };

	describe_probe(&header);
	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		struct counter counter = { .sink.write = count_returns };
		struct lp_rejections rejected[2] = { 0 };
		LP_SCOPED(lp_sink) *sink = lp_condition_sink_new(&counter.sink, rejected);

		assert_ok(lp_sink_begin(sink, &header));
		for (size_t at = 0; !at || cases[i].steps[at - 1].event != RETURN; at++)
			assert_ok(send_step(sink, &cases[i].steps[at], at + 1));
		assert_ok(lp_sink_end(sink));
		if (counter.returns != cases[i].passes)
			fail_msg("%s", cases[i].name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_condition_takes_no_entry_value_that_may_be_an_earlier_calls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
