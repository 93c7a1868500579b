/* The records of a capture, taken apart. What the parser returns borrows from the record. */
#pragma once

#include "internal/tracefs/capture.h"

/* Newer than some kernel headers: the user part of a callchain comes later, in a record of its own. */
enum { LP_RECORD_CALLCHAIN_DEFERRED = 22 };
#define LP_CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* Records that tools write, numbered after the kernel's. */
enum lp_tool_record {
	LP_RECORD_ATTR = 64,
	LP_RECORD_EVENT_TYPE = 65, /* obsolete, so perf skips it; lineprobe's sections travel in these */
	LP_RECORD_TRACING_DATA = 66,
	LP_RECORD_BUILD_ID = 67,
	LP_RECORD_FINISHED_ROUND = 68,
	LP_RECORD_AUXTRACE = 71,
	LP_RECORD_EVENT_UPDATE = 78,
	LP_RECORD_FEATURE = 80,
	LP_RECORD_COMPRESSED = 81,
	LP_RECORD_COMPRESSED2 = 83,
	LP_RECORD_TYPE_COUNT = 96,
};

struct lp_record {
	uint32_t type;
	uint16_t misc;
	struct lp_bytes bytes; /* with its header */
};

/* Takes the next record. False, with the cursor unmoved, at the end and before bytes that are no whole record. */
static inline bool lp_record_next(struct lp_cursor *records, struct lp_record *record)
{
	struct lp_cursor header = *records;

	record->type = lp_read_u32(&header);
	record->misc = lp_read_u16(&header);
	uint16_t size = lp_read_u16(&header);

	if (size < sizeof(struct perf_event_header) || size > records->rest.size)
		return false;
	/* Each record says where the next one is, so the processor cannot run ahead by itself. */
	__builtin_prefetch(records->rest.data + LP_MIN(records->rest.size, 1024));
	__builtin_prefetch(records->rest.data + LP_MIN(records->rest.size, 1024 + 64));
	record->bytes = lp_read_bytes(records, size);
	return true;
}

/* What follows the header. */
static inline struct lp_cursor lp_record_body(const struct lp_record *record, bool swap)
{
	const size_t header = sizeof(struct perf_event_header);

	return (struct lp_cursor){ .rest = { record->bytes.data + header, record->bytes.size - header }, .swap = swap };
}

const char *lp_record_type_name(uint32_t type); /* "MMAP2"; NULL if unknown */

/* 64-bit numbers in a record, which may be unaligned and in the other byte order. */
struct lp_words {
	const uint8_t *data;
	size_t count;
	bool swap;
};

static inline uint64_t lp_word(struct lp_words words, size_t index)
{
	uint64_t word;

	memcpy(&word, words.data + index * sizeof(word), sizeof(word));
	return words.swap ? __builtin_bswap64(word) : word;
}

/* What every record says of where it came from. */
struct lp_origin {
	size_t event;	       /* an index in the header's events */
	uint64_t time;	       /* 0 if not recorded */
	int32_t pid, tid, cpu; /* -1 if not recorded */
	uint8_t cpu_mode;      /* PERF_RECORD_MISC_USER and so on */
};

struct lp_sample {
	struct lp_origin origin;
	uint64_t runtime_ip, runtime_data_address;
	uint64_t period, weight, data_source;
	struct lp_words counters;  /* PERF_SAMPLE_READ, laid out by the event's read_format */
	struct lp_words callchain; /* with its PERF_CONTEXT_ markers */
	uint64_t deferred_cookie;  /* if that ends in LP_CONTEXT_USER_DEFERRED, the name of the rest; else 0 */
	struct lp_bytes raw;
	struct lp_words branches; /* see lp_sample_branch() */

	uint64_t register_abi;	   /* PERF_SAMPLE_REGS_ABI_NONE if there are no user registers */
	uint64_t register_mask;	   /* the event's sample_regs_user */
	struct lp_words registers; /* one for each bit of the mask, lowest first */
	struct lp_bytes stack;	   /* the part of the user stack dump that the kernel filled */

	/* For rewriting a sample: where these lie in the record, or would, with their counts and sizes. */
	struct lp_bytes callchain_extent, user_state_extent; /* the second is the registers and the stack dump */
};

struct lp_raw_branch {
	uint64_t runtime_from, runtime_to;
	unsigned int cycles;
	bool mispredicted, predicted, in_transaction, aborted;
};

size_t lp_sample_branch_count(const struct lp_sample *sample);
struct lp_raw_branch lp_sample_branch(const struct lp_sample *sample, size_t index); /* newest first */

enum lp_change_kind { LP_CHANGE_MAP, LP_CHANGE_UNMAP, LP_CHANGE_COMM, LP_CHANGE_FORK, LP_CHANGE_EXIT };

/* A side-band record: something that happened to a thread or an address space. */
struct lp_change {
	enum lp_change_kind kind;
	uint64_t time;
	int32_t pid, tid;
	uint8_t cpu_mode;
	const char *name; /* the path or the comm */

	uint64_t runtime_start, size, file_offset;
	struct lp_build_id build_id; /* if the record has one */
	bool is_data;		     /* not executable */
	bool takes_no_probes;	     /* writable or shared, so the kernel puts no breakpoint in it */
	bool is_symbol;		     /* kernel code made at run time, such as a BPF program: name is its symbol */

	bool is_exec; /* a comm that comes with a new address space */

	int32_t parent_pid, parent_tid;
	bool inherits_maps; /* false for a fork that a recorder made up to describe a running process */
};

/* On the two LOST records, of no hits, that a recorder puts around the time when a ring was full. */
enum { LP_MISC_GAP_OPENS = 1 << 13, LP_MISC_GAP_CLOSES = 1 << 14 };

/*
 * On those around the time when a budget had the probes lifted, and on one at the end of such a session. These have an
 * observation after their count.
 */
enum { LP_MISC_TURN = 1 << 12 };

/* On a LOST_SAMPLES record whose count may include some that would not have been hits. */
enum { LP_MISC_LOSS_IS_BOUND = 1 << 11 };

/* Since the session began: for how long its probes were in place, and the whole time. */
struct lp_observation {
	uint64_t observed_ns, elapsed_ns;
};

/* Of a session that had its probes lifted. It has four decimals, and is neither 0 nor 1. */
double lp_observed_share(struct lp_observation observation);

struct lp_loss {
	size_t event;
	uint64_t count;
	bool is_exact; /* a LOST_SAMPLES record */
	bool is_bound;
	int gap_step;	 /* 1 where a gap opens, -1 where it closes, and otherwise 0 */
	double observed; /* the share so far, on the mark of a turn; else 0 */
};

struct lp_deferred_callchain {
	int32_t tid;
	uint64_t cookie;
	struct lp_words addresses;
};

/* It borrows the header, and any thread may use it. */
struct lp_parser;

struct lp_parser *lp_parser_new(const struct lp_capture_header *header);
void lp_parser_update(struct lp_parser *parser); /* after events were added to the header */
bool lp_parser_find_event(const struct lp_parser *parser, uint64_t id, size_t *event);
void lp_parser_free(struct lp_parser *parser);
LP_DEFINE_SCOPED(lp_parser)

/* Each is false for a record of another type, and for a damaged one. */
bool lp_parse_origin(const struct lp_parser *parser, const struct lp_record *record, struct lp_origin *origin);
bool lp_parse_sample(const struct lp_parser *parser, const struct lp_record *record, struct lp_sample *sample);
bool lp_parse_change(const struct lp_parser *parser, const struct lp_record *record, struct lp_change *change);
bool lp_parse_loss(const struct lp_parser *parser, const struct lp_record *record, struct lp_loss *loss);
bool lp_parse_deferred_callchain(const struct lp_parser *parser, const struct lp_record *record,
				 struct lp_deferred_callchain *chain);
