/* Takes samples and side-band records apart, as perf_event_open(2) lays them out. */
#include "internal/tracefs/records.h"

#include <math.h>

#include "internal/base/map.h"

#include <sys/mman.h>

enum {
	WORD = sizeof(uint64_t),
	BRANCH_WORDS = 3,
	SAMPLE_BRANCH_COUNTERS = 1 << 19, /* these two are newer than some kernel headers */
	MISC_DROPPED_BY_FILTER = 1 << 15,
	MMAP2_BUILD_ID_ROOM = 20,
	ID_SHORTCUTS = 1024, /* the kernel hands out ids in sequence */
};

/* What a record other than a sample ends with. */
static const uint64_t trailer_fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				       PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

struct lp_parser {
	const struct lp_capture_header *header;
	size_t event_count;
	struct lp_map events_by_id; /* of size_t */
	struct shortcut {
		uint64_t id;
		const size_t *event;
	} shortcuts[ID_SHORTCUTS]; /* into that map, which every sample asks up to three times */

	/* All events keep their ids in one place, or nobody could tell them apart. */
	bool needs_ids;
	size_t id_from_start, id_from_end; /* in a sample's body, and in another record */
};

const char *lp_record_type_name(uint32_t type)
{
	static const char *const from_kernel[] = {
		NULL,
		"MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		"SAMPLE",
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
	};
	static const char *const from_tools[] = {
		"ATTR",	     "EVENT_TYPE",    "TRACING_DATA", "BUILD_ID",	"FINISHED_ROUND",
		"ID_INDEX",  "AUXTRACE_INFO", "AUXTRACE",     "AUXTRACE_ERROR", "THREAD_MAP",
		"CPU_MAP",   "STAT_CONFIG",   "STAT",	      "STAT_ROUND",	"EVENT_UPDATE",
		"TIME_CONV", "FEATURE",	      "COMPRESSED",   "FINISHED_INIT",	"COMPRESSED2",
	};

	if (type < LP_COUNT(from_kernel))
		return from_kernel[type];
	return type - LP_RECORD_ATTR < LP_COUNT(from_tools) ? from_tools[type - LP_RECORD_ATTR] : NULL;
}

static size_t size_of_fields(uint64_t sample_type, uint64_t fields)
{
	return (size_t)__builtin_popcountll(sample_type & fields) * WORD;
}

static void locate_ids(struct lp_parser *parser)
{
	uint64_t type = parser->header->events.items[0].attr.sample_type;

	parser->needs_ids = parser->event_count > 1 && type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID);
	parser->id_from_start = 0;
	parser->id_from_end = WORD;
	if (type & PERF_SAMPLE_IDENTIFIER)
		return;
	parser->id_from_start =
		size_of_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
	parser->id_from_end += size_of_fields(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

void lp_parser_update(struct lp_parser *parser)
{
	for (; parser->event_count < parser->header->events.count; parser->event_count++) {
		const struct lp_capture_event *event = &parser->header->events.items[parser->event_count];

		for (size_t i = 0; i < event->id_count; i++) {
			size_t *index = lp_map_insert(&parser->events_by_id, &event->ids[i], WORD, NULL);

			*index = parser->event_count;
			parser->shortcuts[event->ids[i] % ID_SHORTCUTS] = (struct shortcut){ event->ids[i], index };
		}
	}
	if (parser->event_count)
		locate_ids(parser);
}

struct lp_parser *lp_parser_new(const struct lp_capture_header *header)
{
	struct lp_parser *parser = LP_NEW(struct lp_parser);

	parser->header = header;
	parser->events_by_id = LP_MAP_OF(size_t);
	lp_parser_update(parser);
	return parser;
}

void lp_parser_free(struct lp_parser *parser)
{
	if (parser)
		lp_map_release(&parser->events_by_id);
	free(parser);
}

bool lp_parser_find_event(const struct lp_parser *parser, uint64_t id, size_t *event)
{
	const struct shortcut *shortcut = &parser->shortcuts[id % ID_SHORTCUTS];
	const size_t *found =
		shortcut->id == id ? shortcut->event : lp_map_find(&parser->events_by_id, &id, sizeof(id));

	*event = found ? *found : 0;
	return found;
}

static inline struct lp_cursor body_of(const struct lp_parser *parser, const struct lp_record *record)
{
	return lp_record_body(record, parser->header->swap);
}

/* Records that a tool made up carry id 0, and the first event's layout. */
static inline bool find_event_at(const struct lp_parser *parser, struct lp_cursor body, size_t offset, size_t *event)
{
	*event = 0;
	if (!parser->needs_ids)
		return parser->event_count > 0;
	lp_read_bytes(&body, offset);
	uint64_t id = lp_read_u64(&body);

	return !body.overrun && (lp_parser_find_event(parser, id, event) || id == 0);
}

static inline uint64_t read_if(struct lp_cursor *body, uint64_t is_present)
{
	return is_present ? lp_read_u64(body) : 0;
}

static inline struct lp_words read_words(struct lp_cursor *body, uint64_t count, size_t words_each)
{
	/* No record is long enough for this to hide an overrun, and it keeps the product from wrapping. */
	struct lp_bytes bytes = lp_read_bytes(body, LP_MIN(count, UINT16_MAX) * words_each * WORD);

	return (struct lp_words){ bytes.data, bytes.size / WORD, body->swap };
}

static inline void read_thread_and_time(struct lp_cursor *body, uint64_t type, struct lp_origin *origin)
{
	origin->pid = type & PERF_SAMPLE_TID ? (int32_t)lp_read_u32(body) : -1;
	origin->tid = type & PERF_SAMPLE_TID ? (int32_t)lp_read_u32(body) : -1;
	origin->time = read_if(body, type & PERF_SAMPLE_TIME);
}

static inline void read_ids_and_cpu(struct lp_cursor *body, uint64_t type, struct lp_origin *origin)
{
	read_if(body, type & PERF_SAMPLE_ID);
	read_if(body, type & PERF_SAMPLE_STREAM_ID);
	origin->cpu = -1;
	if (type & PERF_SAMPLE_CPU) {
		origin->cpu = (int32_t)lp_read_u32(body);
		lp_read_u32(body);
	}
}

static struct lp_words read_counters(struct lp_cursor *body, uint64_t format)
{
	size_t times = size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING) / WORD;
	size_t each = 1 + size_of_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST) / WORD;
	struct lp_cursor ahead = *body;

	if (!(format & PERF_FORMAT_GROUP))
		return read_words(body, times + each, 1);
	uint64_t members = lp_read_u64(&ahead);

	return read_words(body, 1 + times + LP_MIN(members, UINT16_MAX) * each, 1);
}

static struct lp_words read_branches(struct lp_cursor *body, uint64_t branch_type)
{
	uint64_t count = lp_read_u64(body);

	read_if(body, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	struct lp_words branches = read_words(body, count, BRANCH_WORDS);

	if (branch_type & SAMPLE_BRANCH_COUNTERS)
		read_words(body, count, 1);
	return branches;
}

static inline void read_user_state(struct lp_cursor *body, const struct perf_event_attr *attr, struct lp_sample *sample)
{
	sample->register_mask = attr->sample_regs_user;
	sample->register_abi = read_if(body, attr->sample_type & PERF_SAMPLE_REGS_USER);
	sample->registers = (struct lp_words){ 0 };
	if (sample->register_abi)
		sample->registers = read_words(body, __builtin_popcountll(sample->register_mask), 1);
	sample->stack = lp_read_bytes(body, read_if(body, attr->sample_type & PERF_SAMPLE_STACK_USER));
	uint64_t filled = read_if(body, sample->stack.size);

	sample->stack.size = LP_MIN(sample->stack.size, filled);
}

static inline struct lp_bytes read_since(struct lp_bytes before, const struct lp_cursor *body)
{
	return (struct lp_bytes){ before.data, before.size - body->rest.size };
}

/* The fields before the period, which have fixed places. Returns the sample's attr, or NULL. */
static inline const struct perf_event_attr *read_sample_start(const struct lp_parser *parser, struct lp_cursor *body,
							      uint16_t misc, struct lp_sample *sample)
{
	if (!find_event_at(parser, *body, parser->id_from_start, &sample->origin.event))
		return NULL;
	const struct perf_event_attr *attr = &parser->header->events.items[sample->origin.event].attr;
	uint64_t type = attr->sample_type;

	sample->origin.cpu_mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	read_if(body, type & PERF_SAMPLE_IDENTIFIER);
	sample->runtime_ip = read_if(body, type & PERF_SAMPLE_IP);
	read_thread_and_time(body, type, &sample->origin);
	sample->runtime_data_address = read_if(body, type & PERF_SAMPLE_ADDR);
	read_ids_and_cpu(body, type, &sample->origin);
	return attr;
}

static inline uint64_t take_deferred_cookie(struct lp_words *chain)
{
	if (chain->count < 2 || lp_word(*chain, chain->count - 2) != LP_CONTEXT_USER_DEFERRED)
		return 0;
	chain->count--;
	return lp_word(*chain, chain->count);
}

/* Flattened, so that the cursor stays in registers: every sample comes through here twice. */
__attribute__((flatten)) bool lp_parse_sample(const struct lp_parser *parser, const struct lp_record *record,
					      struct lp_sample *sample)
{
	struct lp_cursor body = body_of(parser, record);
	const struct perf_event_attr *attr =
		record->type == PERF_RECORD_SAMPLE ? read_sample_start(parser, &body, record->misc, sample) : NULL;

	if (!attr)
		return false;
	uint64_t type = attr->sample_type, fixed_period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;

	sample->period = type & PERF_SAMPLE_PERIOD ? lp_read_u64(&body) : fixed_period;
	sample->counters = type & PERF_SAMPLE_READ ? read_counters(&body, attr->read_format) : (struct lp_words){ 0 };

	struct lp_bytes before = body.rest;

	sample->callchain = read_words(&body, read_if(&body, type & PERF_SAMPLE_CALLCHAIN), 1);
	sample->callchain_extent = read_since(before, &body);
	sample->deferred_cookie = take_deferred_cookie(&sample->callchain);
	sample->raw = lp_read_bytes(&body, type & PERF_SAMPLE_RAW ? lp_read_u32(&body) : 0);
	sample->branches = type & PERF_SAMPLE_BRANCH_STACK ? read_branches(&body, attr->branch_sample_type)
							   : (struct lp_words){ 0 };
	before = body.rest;
	read_user_state(&body, attr, sample);
	sample->user_state_extent = read_since(before, &body);

	sample->weight = read_if(&body, type & PERF_SAMPLE_WEIGHT_TYPE);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		sample->weight &= UINT32_MAX;
	sample->data_source = read_if(&body, type & PERF_SAMPLE_DATA_SRC);
	return !body.overrun;
}

size_t lp_sample_branch_count(const struct lp_sample *sample)
{
	return sample->branches.count / BRANCH_WORDS;
}

/* The flags are C bit-fields, which a big-endian writer fills from the top. */
static unsigned int branch_bits(uint64_t flags, bool swap, unsigned int first, unsigned int width)
{
	bool is_big_endian = swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	return flags >> (is_big_endian ? 64 - first - width : first) & ((1U << width) - 1);
}

struct lp_raw_branch lp_sample_branch(const struct lp_sample *sample, size_t index)
{
	uint64_t flags = lp_word(sample->branches, index * BRANCH_WORDS + 2);
	bool swap = sample->branches.swap;

	return (struct lp_raw_branch){
		.runtime_from = lp_word(sample->branches, index * BRANCH_WORDS),
		.runtime_to = lp_word(sample->branches, index * BRANCH_WORDS + 1),
		.mispredicted = branch_bits(flags, swap, 0, 1),
		.predicted = branch_bits(flags, swap, 1, 1),
		.in_transaction = branch_bits(flags, swap, 2, 1),
		.aborted = branch_bits(flags, swap, 3, 1),
		.cycles = branch_bits(flags, swap, 4, 16),
	};
}

static bool parse_trailer(const struct lp_parser *parser, const struct lp_record *record, struct lp_origin *origin)
{
	struct lp_cursor body = body_of(parser, record);

	*origin = (struct lp_origin){ .pid = -1, .tid = -1, .cpu = -1 };
	origin->cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (!parser->event_count || !parser->header->events.items[0].attr.sample_id_all)
		return true;
	/* A record of an unknown event still says something true about its process. */
	find_event_at(parser, body, body.rest.size - parser->id_from_end, &origin->event);
	uint64_t type = parser->header->events.items[origin->event].attr.sample_type;

	lp_read_bytes(&body, body.rest.size - size_of_fields(type, trailer_fields));
	read_thread_and_time(&body, type, origin);
	read_ids_and_cpu(&body, type, origin);
	if (origin->time == UINT64_MAX)
		origin->time = 0;
	return !body.overrun;
}

__attribute__((flatten)) bool lp_parse_origin(const struct lp_parser *parser, const struct lp_record *record,
					      struct lp_origin *origin)
{
	struct lp_cursor body = body_of(parser, record);
	struct lp_sample sample;

	if (record->type != PERF_RECORD_SAMPLE)
		return record->type < LP_RECORD_ATTR && parse_trailer(parser, record, origin);
	if (!read_sample_start(parser, &body, record->misc, &sample) || body.overrun)
		return false;
	*origin = sample.origin;
	return true;
}

static void read_file_identity(struct lp_cursor *body, uint16_t misc, struct lp_change *change)
{
	uint8_t size = lp_read_u8(body);

	lp_read_bytes(body, 3);
	struct lp_bytes id = lp_read_bytes(body, MMAP2_BUILD_ID_ROOM);

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID && size && size <= id.size) {
		change->build_id.size = size;
		memcpy(change->build_id.bytes, id.data, size);
	}
}

static void read_map(struct lp_cursor *body, const struct lp_record *record, struct lp_change *change)
{
	change->kind = LP_CHANGE_MAP;
	change->pid = (int32_t)lp_read_u32(body);
	change->tid = (int32_t)lp_read_u32(body);
	change->runtime_start = lp_read_u64(body);
	change->size = lp_read_u64(body);
	change->file_offset = lp_read_u64(body);
	change->is_data = record->misc & PERF_RECORD_MISC_MMAP_DATA;
	if (record->type == PERF_RECORD_MMAP2) {
		read_file_identity(body, record->misc, change);
		uint32_t protection = lp_read_u32(body), flags = lp_read_u32(body);

		change->is_data &= !(protection & PROT_EXEC);
		change->takes_no_probes = protection & PROT_WRITE || flags & MAP_SHARED;
	}
	change->name = lp_read_string(body);
}

static void read_kernel_symbol(struct lp_cursor *body, struct lp_change *change)
{
	change->pid = change->tid = -1;
	change->cpu_mode = PERF_RECORD_MISC_KERNEL;
	change->is_symbol = true;
	change->runtime_start = lp_read_u64(body);
	change->size = lp_read_u32(body);
	lp_read_u16(body);
	change->kind = lp_read_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER ? LP_CHANGE_UNMAP : LP_CHANGE_MAP;
	change->name = lp_read_string(body);
}

static void read_comm(struct lp_cursor *body, const struct lp_record *record, struct lp_change *change)
{
	change->kind = LP_CHANGE_COMM;
	change->is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
	change->pid = (int32_t)lp_read_u32(body);
	change->tid = (int32_t)lp_read_u32(body);
	change->name = lp_read_string(body);
}

static void read_fork_or_exit(struct lp_cursor *body, const struct lp_record *record, struct lp_change *change)
{
	change->kind = record->type == PERF_RECORD_FORK ? LP_CHANGE_FORK : LP_CHANGE_EXIT;
	change->inherits_maps = !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
	change->pid = (int32_t)lp_read_u32(body);
	change->parent_pid = (int32_t)lp_read_u32(body);
	change->tid = (int32_t)lp_read_u32(body);
	change->parent_tid = (int32_t)lp_read_u32(body);
}

bool lp_parse_change(const struct lp_parser *parser, const struct lp_record *record, struct lp_change *change)
{
	struct lp_cursor body = body_of(parser, record);
	struct lp_origin origin;

	*change = (struct lp_change){ .cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK };
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		read_map(&body, record, change);
	else if (record->type == PERF_RECORD_KSYMBOL)
		read_kernel_symbol(&body, change);
	else if (record->type == PERF_RECORD_COMM)
		read_comm(&body, record, change);
	else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT)
		read_fork_or_exit(&body, record, change);
	else
		return false;
	if (body.overrun || !parse_trailer(parser, record, &origin))
		return false;
	change->time = origin.time;
	return true;
}

double lp_observed_share(struct lp_observation observation)
{
	double parts = 10000, observed = (double)observation.observed_ns / (double)(observation.elapsed_ns ?: 1);

	return fmax(1, fmin(parts - 1, round(observed * parts))) / parts;
}

bool lp_parse_loss(const struct lp_parser *parser, const struct lp_record *record, struct lp_loss *loss)
{
	struct lp_cursor body = body_of(parser, record);
	struct lp_origin origin;

	if ((record->type != PERF_RECORD_LOST && record->type != PERF_RECORD_LOST_SAMPLES) ||
	    !parse_trailer(parser, record, &origin))
		return false;
	*loss = (struct lp_loss){ .event = origin.event, .is_exact = record->type == PERF_RECORD_LOST_SAMPLES };
	if (!loss->is_exact) {
		lp_parser_find_event(parser, lp_read_u64(&body), &loss->event);
		loss->gap_step = !!(record->misc & LP_MISC_GAP_OPENS) - !!(record->misc & LP_MISC_GAP_CLOSES);
	}
	loss->is_bound = loss->is_exact && record->misc & LP_MISC_LOSS_IS_BOUND;
	loss->count = lp_read_u64(&body);
	if (!loss->is_exact && record->misc & LP_MISC_TURN) {
		uint64_t observed_ns = lp_read_u64(&body);

		loss->observed = lp_observed_share((struct lp_observation){ observed_ns, lp_read_u64(&body) });
	}
	if (loss->is_exact && record->misc & MISC_DROPPED_BY_FILTER)
		loss->count = 0;
	return !body.overrun && parser->event_count;
}

bool lp_parse_deferred_callchain(const struct lp_parser *parser, const struct lp_record *record,
				 struct lp_deferred_callchain *chain)
{
	struct lp_cursor body = body_of(parser, record);
	struct lp_origin origin;

	if (record->type != LP_RECORD_CALLCHAIN_DEFERRED || !parse_trailer(parser, record, &origin))
		return false;
	chain->tid = origin.tid;
	chain->cookie = lp_read_u64(&body);
	chain->addresses = read_words(&body, lp_read_u64(&body), 1);
	return !body.overrun;
}
