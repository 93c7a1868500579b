/* The one pass over a capture's records that completes its header, counts them and cuts them into chunks. */
#include "index.h"

#include "storage.h"

enum {
	CHUNK_SIZE = 1 << 18,
	SMALLEST_CHUNK =
		CHUNK_SIZE / 16, /* from here on, a step back in time ends a chunk: most then need no sorting */
	DAMAGE_NOTICES = 3,
	UPDATE_NAME = 2, /* the kind of EVENT_UPDATE record that names an event */
};

static void report_damage(struct lp_chunk_index *index, const struct lp_segment *segment, const uint8_t *at,
			  const char *what)
{
	index->capture->is_damaged = true;
	if (index->damage_count++ < DAMAGE_NOTICES)
		lp_notice(index->notices, LP_WARNING, "%s: at offset %ju%s, %s", segment->path,
			  (uintmax_t)(segment->offset + (at - segment->records.data)),
			  segment->is_inflated ? " of the decompressed records" : "", what);
}

static struct lp_error *damaged(const struct lp_record *record)
{
	return lp_error_new(LP_CORRUPT, "a damaged %s record is left out", lp_record_type_name(record->type));
}

static void count_new_events(struct lp_capture *capture, size_t known)
{
	size_t count = capture->header.events.count;

	capture->sample_counts = lp_resize(capture->sample_counts, count + 1, sizeof(*capture->sample_counts));
	memset(capture->sample_counts + known, 0, (count - known) * sizeof(*capture->sample_counts));
	lp_parser_update(capture->parser);
}

static struct lp_error *add_event(struct lp_capture *capture, struct lp_cursor body)
{
	struct lp_cursor ahead = body;

	lp_read_u32(&ahead);
	struct lp_bytes attr = lp_read_bytes(&body, lp_read_u32(&ahead) ?: PERF_ATTR_SIZE_VER0);

	LP_TRY(lp_header_add_event(&capture->header, attr, body.rest));
	count_new_events(capture, capture->header.events.count - 1);
	return NULL;
}

static void update_event(struct lp_capture *capture, struct lp_cursor body)
{
	uint64_t kind = lp_read_u64(&body), id = lp_read_u64(&body);
	const char *name = lp_read_string(&body);
	size_t event;

	if (kind == UPDATE_NAME && name[0] && lp_parser_find_event(capture->parser, id, &event))
		capture->header.events.items[event].name = lp_arena_strdup(&capture->header.arena, name);
}

/* In a pipe, these stand for the file's header. */
static struct lp_error *add_tool_record(struct lp_chunk_index *index, const struct lp_record *record,
					struct lp_bytes tail)
{
	struct lp_capture_header *header = &index->capture->header;
	struct lp_cursor body = lp_record_body(record, header->swap);
	uint64_t feature;

	switch (record->type) {
	case LP_RECORD_ATTR:
		return add_event(index->capture, body);
	case LP_RECORD_EVENT_TYPE:
		return lp_section_read(body, index->section, header);
	case LP_RECORD_EVENT_UPDATE:
		update_event(index->capture, body);
		return NULL;
	case LP_RECORD_TRACING_DATA:
		return lp_feature_read(tail, LP_FEATURE_TRACING_DATA, header) ? NULL : damaged(record);
	case LP_RECORD_BUILD_ID:
		return lp_feature_read(record->bytes, LP_FEATURE_BUILD_IDS, header) ? NULL : damaged(record);
	case LP_RECORD_FEATURE:
		feature = lp_read_u64(&body);
		return lp_feature_read(body.rest, feature, header) ? NULL : damaged(record);
	default:
		return NULL;
	}
}

static struct lp_error *add_side_band(struct lp_chunk_index *index, const struct lp_record *record)
{
	const uint64_t known = 1 << PERF_RECORD_MMAP | 1 << PERF_RECORD_MMAP2 | 1 << PERF_RECORD_KSYMBOL |
			       1 << PERF_RECORD_COMM | 1 << PERF_RECORD_FORK | 1 << PERF_RECORD_EXIT |
			       1 << PERF_RECORD_LOST | 1 << PERF_RECORD_LOST_SAMPLES;
	struct lp_capture *capture = index->capture;
	struct lp_origin origin;
	struct lp_change change;
	struct lp_loss loss;

	if (!(known >> record->type & 1))
		return NULL;
	if (!lp_parse_loss(capture->parser, record, &loss) && !lp_parse_change(capture->parser, record, &change))
		return damaged(record);
	lp_parse_origin(capture->parser, record, &origin);
	LP_PUSH(&capture->side_band, { origin.time, index->position, *record });
	return NULL;
}

static struct lp_error *add_deferred_callchain(struct lp_capture *capture, const struct lp_record *record)
{
	struct lp_deferred_callchain chain;

	if (!lp_parse_deferred_callchain(capture->parser, record, &chain))
		return damaged(record);
	uint64_t key[] = { chain.tid, chain.cookie };

	capture->deferred_callchains.value_size = sizeof(chain.addresses);
	*(struct lp_words *)lp_map_insert(&capture->deferred_callchains, key, sizeof(key), NULL) = chain.addresses;
	return NULL;
}

struct lp_words lp_capture_deferred_callchain(const struct lp_capture *capture, const struct lp_sample *sample)
{
	uint64_t key[] = { sample->origin.tid, sample->deferred_cookie };
	const struct lp_words *found = lp_map_find(&capture->deferred_callchains, key, sizeof(key));

	return found ? *found : (struct lp_words){ 0 };
}

static struct lp_chunk *start_chunk(struct lp_chunk_index *index, const uint8_t *at)
{
	if (index->position >= index->shed_at + LP_SHED_INTERVAL) {
		lp_capture_shed_pages(index->capture);
		index->shed_at = index->position;
	}
	return LP_PUSH(&index->capture->chunks,
		       { .records = { at, 0 }, .position = index->position, .oldest = UINT64_MAX });
}

static struct lp_chunk *add_to_chunk(struct lp_chunk_index *index, const struct lp_record *record, uint64_t time)
{
	struct lp_capture *capture = index->capture;
	struct lp_chunk *chunk = capture->chunks.count ? &capture->chunks.items[capture->chunks.count - 1] : NULL;

	if (!chunk || chunk->records.data + chunk->records.size != record->bytes.data ||
	    chunk->records.size >= (time < chunk->newest ? SMALLEST_CHUNK : CHUNK_SIZE))
		chunk = start_chunk(index, record->bytes.data);
	chunk->records.size += record->bytes.size;
	return chunk;
}

static struct lp_error *add_sample(struct lp_chunk_index *index, const struct lp_record *record)
{
	struct lp_sample sample;

	if (!lp_parse_sample(index->capture->parser, record, &sample))
		return damaged(record);
	struct lp_chunk *chunk = add_to_chunk(index, record, sample.origin.time);

	chunk->sample_count++;
	chunk->oldest = LP_MIN(chunk->oldest, sample.origin.time);
	chunk->newest = LP_MAX(chunk->newest, sample.origin.time);
	index->capture->sample_counts[sample.origin.event]++;
	return NULL;
}

/* Chunks hold only sound records of the kernel's and ends of rounds, so any other record ends one. */
static struct lp_error *add_record(struct lp_chunk_index *index, const struct lp_record *record, struct lp_bytes tail)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return add_sample(index, record);
	if (record->type >= LP_RECORD_ATTR && record->type != LP_RECORD_FINISHED_ROUND)
		return add_tool_record(index, record, tail);
	if (record->type == LP_RECORD_CALLCHAIN_DEFERRED)
		LP_TRY(add_deferred_callchain(index->capture, record));
	if (record->type < LP_RECORD_ATTR)
		LP_TRY(add_side_band(index, record));
	add_to_chunk(index, record, UINT64_MAX);
	return NULL;
}

static struct lp_error *add_inflated(struct lp_chunk_index *index, const struct lp_segment *segment,
				     struct lp_cursor *records)
{
	struct lp_segment inflated = { .path = segment->path, .is_inflated = true };

	LP_TRY(lp_storage_inflate(index->capture, records, &inflated.records));
	return lp_chunk_index_add(index, &inflated);
}

struct lp_error *lp_chunk_index_add(struct lp_chunk_index *index, const struct lp_segment *segment)
{
	struct lp_cursor records = { .rest = segment->records, .swap = index->capture->header.swap };
	struct lp_record record;
	struct lp_bytes tail;

	if (!index->capture->sample_counts)
		count_new_events(index->capture, 0);
	for (struct lp_cursor ahead = records; lp_record_next_with_tail(&ahead, &record, &tail); records = ahead) {
		/* Nothing marks the start of a record, so past a header that makes no sense there is no way on. */
		if (!record.type || record.type >= LP_FIRST_IMPOSSIBLE_RECORD)
			break;
		if ((record.type == LP_RECORD_COMPRESSED || record.type == LP_RECORD_COMPRESSED2) &&
		    !segment->is_inflated) {
			LP_TRY(add_inflated(index, segment, &records));
			break;
		}
		LP_SCOPED(lp_error) *err = add_record(index, &record, tail);

		if (err && err->cause == LP_LIMIT)
			return LP_TAKE(err);
		if (err)
			report_damage(index, segment, record.bytes.data, err->message);
		else if (record.type < LP_RECORD_TYPE_COUNT)
			index->capture->record_counts[record.type]++;
		index->position += record.bytes.size;
	}
	if (records.rest.size && !(segment->may_be_cut && records.rest.size <= UINT16_MAX))
		report_damage(index, segment, records.rest.data,
			      "a record is damaged or cut short; only what precedes it is read");
	return NULL;
}

static void use_positions_as_moments(struct lp_capture *capture)
{
	LP_EACH(chunk, &capture->chunks) {
		chunk->oldest = chunk->position;
		chunk->newest = chunk->position + chunk->records.size - 1;
	}
	LP_EACH(timed, &capture->side_band)
		timed->moment = timed->position;
}

int lp_timed_record_compare(const void *first, const void *second)
{
	const struct lp_timed_record *a = first, *b = second;

	return LP_COMPARE(a->moment, b->moment) ?: LP_COMPARE(a->position, b->position);
}

void lp_chunk_index_finish(struct lp_chunk_index *index)
{
	struct lp_capture *capture = index->capture;
	struct lp_capture_header *header = &capture->header;

	LP_EACH(event, &header->events)
		event->name = event->name ?: lp_attr_name(&event->attr, &header->arena);
	capture->first_time = UINT64_MAX;
	LP_EACH(chunk, &capture->chunks) {
		capture->first_time = LP_MIN(capture->first_time, chunk->oldest);
		capture->last_time = LP_MAX(capture->last_time, chunk->newest);
	}
	capture->first_time = LP_MIN(capture->first_time, capture->last_time);
	capture->has_times =
		LP_ALL(event, &header->events, event->attr.sample_id_all && event->attr.sample_type & PERF_SAMPLE_TIME);
	if (!capture->has_times)
		use_positions_as_moments(capture);
	LP_SORT(&capture->side_band, lp_timed_record_compare);
	if (index->damage_count > DAMAGE_NOTICES)
		lp_notice(index->notices, LP_WARNING, "%s: %ju more records are damaged", capture->path,
			  (uintmax_t)(index->damage_count - DAMAGE_NOTICES));
}
