/* A capture as a stream: a header, then perf records. A session feeds one to a sink, and a file is one sink. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/text.h"
#include "internal/base/vector.h"

#include <linux/perf_event.h>

struct lp_capture_event {
	struct perf_event_attr attr;
	const char *name; /* "GROUP:NAME" for a tracepoint, else as given: "cpu-clock" */
	const uint64_t *ids;
	size_t id_count;
	const char *format; /* a tracepoint's format file, or the like of one for a BPF output event; else NULL */
};

/* lineprobe's own metadata, which perf ignores. Several sections may share a name. */
struct lp_capture_section {
	const char *name;
	struct lp_bytes bytes;
};

struct lp_capture_file_id {
	const char *path;
	struct lp_build_id build_id;
	uint8_t cpu_mode; /* PERF_RECORD_MISC_USER and so on */

	/* Never stored: where a live stream can open the file, and its debug files, when path will not do. */
	const char *reach, *root;
};

struct lp_capture_header {
	LP_VECTOR(struct lp_capture_event) events;
	LP_VECTOR(struct lp_capture_section) sections;
	LP_VECTOR(struct lp_capture_file_id) build_ids;
	struct lp_strings command_line;
	const char *header_page, *header_event; /* tracefs' files of those names; NULL with no tracepoint */
	const char *host, *release, *arch;	/* NULL if unknown */
	uint64_t wall_time, own_time;		/* one moment, since 1970 and by the records' clock; or 0 */
	unsigned int cpu_count;
	bool swap; /* records and payloads are in the other byte order */
	struct lp_arena arena;
};

void lp_capture_header_release(struct lp_capture_header *header);
LP_DEFINE_SCOPED_VALUE(lp_capture_header)

/* The first member of each kind of sink. All calls come from one thread. One that it leaves NULL goes to the next. */
struct lp_sink {
	/*
	 * First. The header outlives the stream. A session that takes late probes calls it again, between rounds, when
	 * that header has gained events and sections.
	 */
	struct lp_error *(*begin)(struct lp_sink *sink, const struct lp_capture_header *header);

	/* Whole records, in order for one CPU only, and valid during the call. */
	struct lp_error *(*write)(struct lp_sink *sink, struct lp_bytes records);

	/* After each pass over all rings. No later record is older than the newest of the round before this one. */
	struct lp_error *(*end_round)(struct lp_sink *sink);

	/* Last, after a failure too. Exact losses have come as LOST_SAMPLES records, which replace LOST ones. */
	struct lp_error *(*end)(struct lp_sink *sink);

	void (*release)(struct lp_sink *sink); /* what it owns, which is not the next */
	struct lp_sink *next;		       /* or NULL */
};

struct lp_error *lp_sink_begin(struct lp_sink *sink, const struct lp_capture_header *header);
struct lp_error *lp_sink_write(struct lp_sink *sink, struct lp_bytes records);
struct lp_error *lp_sink_flush(struct lp_sink *sink, struct lp_text *records); /* writes them, and empties the buffer */
struct lp_error *lp_sink_end_round(struct lp_sink *sink);
struct lp_error *lp_sink_end(struct lp_sink *sink);
void lp_sink_free(struct lp_sink *sink);
LP_DEFINE_SCOPED(lp_sink)

/* Writes perf.data to fd, which stays the caller's: in file mode, or in pipe mode if it cannot seek. */
struct lp_sink *lp_capture_writer_new(int fd);

/* Adds a section to a stream that has begun, for what is only known later. Readers list it after the header's. */
struct lp_error *lp_sink_add_section(struct lp_sink *sink, const struct lp_capture_section *section);

/*
 * Passes a stream on in time order, one record a call, two rounds late at most. end() passes on the rest, then ends
 * next, which stays the caller's.
 */
struct lp_sink *lp_ordering_sink_new(struct lp_sink *next);

/* Completes a file whose writer was killed or ran out of space, so that perf opens it too. Harmless on a whole one. */
struct lp_error *lp_capture_salvage(int fd);
