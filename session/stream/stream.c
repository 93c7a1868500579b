/* Builds the chain of sinks, and feeds it round by round. */
#include "stream.h"

#include "../run/attach.h"
#include "sinks.h"

#include "internal/base/system.h"
#include "internal/report/analysis.h"
#include "internal/report/pack.h"
#include "internal/tracefs/features.h"

/* Readers hold a record back for two rounds, so that many empty ones follow the last record. */
enum { ROUNDS_TO_FLUSH = 2 };

static struct lp_sink *own(struct lp_stream *stream, struct lp_sink *sink)
{
	return *LP_PUSH(&stream->sinks, sink);
}

static struct lp_sink *add_writer(struct lp_stream *stream)
{
	struct lp_session *session = stream->session;
	struct lp_sink *writer = own(stream, lp_capture_writer_new(stream->capture_fd));

	stream->writer = own(stream, lp_tee_sink_new(writer, stream->sink, &session->write_failure));
	if (!LP_ANY(file, &session->header.build_ids, file->reach))
		return stream->writer;
	return own(stream, lp_symbol_keeping_sink_new(stream->writer, session->options.notices));
}

/* The unwinder comes before anything that might copy a sample, since it makes them so much smaller. */
static struct lp_sink *build_chain(struct lp_stream *stream)
{
	struct lp_session *session = stream->session;
	struct lp_sink *sink = session->writes_capture ? add_writer(stream) : stream->sink;
	enum lp_stack_mode stacks = session->options.stacks;

	stream->rejected =
		lp_alloc(session->header.events.count + (session->options.takes_late_probes ? LP_MAX_STREAM_EVENTS : 0),
			 sizeof(*stream->rejected));
	if (session->options.scope.hit_limit)
		sink = own(stream, lp_ordering_sink_new(own(stream, lp_limit_sink_new(stream, sink))));
	if (session->options.takes_late_probes ||
	    LP_ANY(event, &session->events, event->probe && event->probe->has_condition))
		sink = own(stream, lp_condition_sink_new(sink, stream->rejected));
	sink = stream->load_watch = own(stream, lp_load_watch_new(stream, sink));
	if (stacks == LP_STACKS_UNWOUND || stacks == LP_STACKS_FRAME_POINTER)
		sink = stream->unwinder = own(stream, lp_unwinding_sink_new(sink, session->options.notices));
	if (!lp_kernel_has(LP_KERNEL_MMAP_BUILD_IDS))
		sink = own(stream, lp_build_id_sink_new(sink));
	return own(stream, lp_unlocking_sink_new(sink, stream->lock));
}

struct lp_error *lp_stream_begin(struct lp_stream *stream)
{
	struct lp_session *session = stream->session;

	stream->sees_kernel = LP_ANY(event, &session->events, !event->recorded->attr.exclude_kernel);
	LP_TRY(lp_stream_fill_header(stream));
	stream->parser = lp_parser_new(&session->header);
	stream->first = build_chain(stream);
	stream->described_events = session->events.count;
	LP_TRY(lp_sink_begin(stream->first, &session->header));

	/* The kernel reports changes from before we look, so that none falls in between. */
	if (!lp_session_follows_command(session))
		lp_recorded_event_enable(stream->side_band);
	return lp_describe_scope(stream);
}

/* The sink may add a probe while it takes the news of another. */
static struct lp_error *describe_late_events(struct lp_stream *stream)
{
	struct lp_session *session = stream->session;

	while (stream->described_events < session->events.count) {
		lp_session_extend_header(session, stream->described_events);
		lp_parser_update(stream->parser);
		stream->described_events = session->events.count;
		LP_TRY(lp_sink_begin(stream->first, &session->header));
	}
	return NULL;
}

struct lp_error *lp_stream_round(struct lp_stream *stream)
{
	bool was_empty;

	LP_TRY(lp_describe_new_modules(stream));
	LP_TRY(describe_late_events(stream));
	LP_TRY(lp_recorder_drain(stream->recorder, stream->first, stream->unwinder ? LP_DRAIN_BY_TIME : LP_DRAIN_BY_CPU,
				 &was_empty));
	stream->empty_rounds = was_empty ? LP_MIN(stream->empty_rounds + 1, ROUNDS_TO_FLUSH + 1U) : 0;
	if (stream->empty_rounds > ROUNDS_TO_FLUSH && !stream->session->options.ends_idle_rounds)
		return NULL;
	return lp_sink_end_round(stream->first);
}

/* A LOST record needs room in the ring, so the last losses have none, and it does not say whose hits they were. */
static struct lp_error *send_exact_losses(struct lp_stream *stream)
{
	stream->made.time = lp_monotonic_ns();
	LP_EACH(event, &stream->session->events) {
		stream->made.id = event->recorded->ids.items[0];
		lp_make_lost_record(&stream->made, event->recorded->lost, lp_loss_is_bound(stream, event));
	}
	return lp_sink_flush(stream->first, &stream->made.bytes);
}

static struct lp_error *send_changed_file(const struct lp_stream *stream)
{
	const char *text = stream->session->summary.changed_file;

	if (!text || !stream->writer)
		return NULL;
	struct lp_capture_section section = { LP_CHANGED_FILE_SECTION, { (const uint8_t *)text, strlen(text) } };

	return lp_sink_add_section(stream->writer, &section);
}

struct lp_error *lp_stream_last_round(struct lp_stream *stream)
{
	return stream->first ? lp_stream_round(stream) ?: send_exact_losses(stream) ?: send_changed_file(stream) : NULL;
}

struct lp_error *lp_stream_end(struct lp_stream *stream)
{
	struct lp_error *err = lp_sink_end(stream->first);

	lp_summarize(stream);
	return err;
}

void lp_stream_release(struct lp_stream *stream)
{
	LP_EACH(sink, &stream->sinks)
		lp_sink_free(*sink);
	LP_RELEASE(&stream->sinks);
	free(stream->rejected);
	lp_parser_free(stream->parser);
	lp_text_release(&stream->made.bytes);
	lp_loaded_modules_release(&stream->modules);
}
