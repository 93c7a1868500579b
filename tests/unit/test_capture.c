/* What the writer writes, the reader reads: whole, unfinished, salvaged, piped and cut short. */
#include "unit.h"

#include "internal/tracefs/reader.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SAMPLES = 100, LARGE_SECTION = 100000 };

static const char format[] = "name: tick\nID: 7\nformat:\n";

struct sample_record {
	struct perf_event_header header;
	uint64_t id, time;
};

struct fixture {
	struct lp_capture_header header;
	struct lp_sink *writer;
	int fd;
	char *path;
};

static int set_up(void **state)
{
	static const uint64_t ids[] = { 11, 12, 13 };
	struct fixture *fixture = *state = LP_NEW(struct fixture);
	struct lp_capture_header *header = &fixture->header;
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.config = 7,
					.sample_id_all = true,
					.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME };

	*header = (struct lp_capture_header){ .host = "here", .release = "6.1", .arch = "x86_64", .cpu_count = 3 };
	LP_PUSH(&header->events, { attr, "clock:tick", ids, 2, format });
	attr.type = PERF_TYPE_SOFTWARE;
	LP_PUSH(&header->events, { attr, "clock:output", ids + 2, 1, format });
	LP_PUSH(&header->build_ids, { .path = "/bin/true", .build_id = { 8, "12345678" } });
	LP_PUSH(&header->command_line, "record");
	uint8_t *large = lp_arena_alloc(&header->arena, LARGE_SECTION, 1);

	large[LARGE_SECTION - 1] = 'z';
	LP_PUSH(&header->sections, { "large", { large, LARGE_SECTION } });
	fixture->fd = memfd_create("capture", 0);
	fixture->path = lp_format("/proc/self/fd/%d", fixture->fd);
	fixture->writer = lp_capture_writer_new(fixture->fd);
	return 0;
}

static int tear_down(void **state)
{
	LP_SCOPED_FREE struct fixture *fixture = *state;

	lp_sink_free(fixture->writer);
	lp_capture_header_release(&fixture->header);
	free(fixture->path);
	return close(fixture->fd);
}

static struct lp_error *write_sample(struct lp_sink *sink, uint64_t time)
{
	struct sample_record record = { { PERF_RECORD_SAMPLE, 0, sizeof(record) }, 12, time };

	return lp_sink_write(sink, (struct lp_bytes){ (const uint8_t *)&record, sizeof(record) });
}

static void write_samples(struct fixture *fixture)
{
	assert_ok(lp_sink_begin(fixture->writer, &fixture->header));
	for (uint64_t time = 1; time <= SAMPLES; time++)
		assert_ok(write_sample(fixture->writer, time));
	assert_ok(lp_sink_end_round(fixture->writer));
}

/* Checks the header, and returns the number of samples. */
static uint64_t read_back(const struct fixture *fixture, bool is_damaged, size_t section_count)
{
	LP_SCOPED(lp_capture) *capture = NULL;

	assert_ok(lp_capture_open(fixture->path, NULL, &capture));
	const struct lp_capture_header *header = &capture->header;

	assert_int_equal(capture->is_damaged, is_damaged);
	assert_int_equal(header->events.count, 2);
	for (size_t i = 0; i < 2; i++) {
		assert_string_equal(header->events.items[i].name, fixture->header.events.items[i].name);
		assert_string_equal(header->events.items[i].format, format);
	}
	assert_string_equal(header->host, "here");
	assert_string_equal(header->command_line.items[0], "record");
	assert_int_equal(header->cpu_count, 3);
	assert_true(
		lp_build_id_equal(&header->build_ids.items[0].build_id, &fixture->header.build_ids.items[0].build_id));
	assert_int_equal(header->sections.count, section_count);
	assert_int_equal(header->sections.items[0].bytes.size, LARGE_SECTION);
	assert_memory_equal(header->sections.items[0].bytes.data, fixture->header.sections.items[0].bytes.data,
			    LARGE_SECTION);
	return capture->sample_counts[0];
}

static void a_file_has_its_early_and_late_sections(void **state)
{
	struct fixture *fixture = *state;

	write_samples(fixture);
	assert_ok(lp_sink_add_section(fixture->writer, &(struct lp_capture_section){ .name = "late" }));
	assert_ok(lp_sink_end(fixture->writer));
	off_t size = lseek(fixture->fd, 0, SEEK_END);

	assert_ok(lp_capture_salvage(fixture->fd));
	assert_int_equal(lseek(fixture->fd, 0, SEEK_END), size);
	assert_int_equal(read_back(fixture, false, 2), SAMPLES);
}

static void an_output_that_cannot_seek_gets_pipe_mode(void **state)
{
	struct fixture *fixture = *state;
	uint64_t start[2];

	fcntl(fixture->fd, F_SETFL, O_APPEND);
	write_samples(fixture);
	assert_ok(lp_sink_end(fixture->writer));
	assert_int_equal(pread(fixture->fd, start, sizeof(start), 0), sizeof(start));
	assert_int_equal(start[1], sizeof(start));
	assert_int_equal(read_back(fixture, false, 1), SAMPLES);
}

static void a_pipe_takes_as_many_ids_as_fit_and_refuses_more(void **state)
{
	enum { MOST = 8174 };
	struct fixture *fixture = *state;
	struct lp_capture_event *event = &fixture->header.events.items[0];
	uint64_t *ids = LP_ARENA_ARRAY(&fixture->header.arena, uint64_t, MOST + 1);

	ids[MOST - 1] = 12;
	event->ids = ids;
	event->id_count = MOST + 1;
	fcntl(fixture->fd, F_SETFL, O_APPEND);
	LP_SCOPED(lp_error) *err = lp_sink_begin(fixture->writer, &fixture->header);

	assert_true(err && err->cause == LP_LIMIT);
	event->id_count = MOST;
	write_samples(fixture);
	LP_SCOPED(lp_capture) *capture = NULL;

	assert_ok(lp_capture_open(fixture->path, NULL, &capture));
	assert_int_equal(capture->sample_counts[0], SAMPLES);
}

static void an_unfinished_file_is_readable_and_can_be_salvaged(void **state)
{
	struct fixture *fixture = *state;

	write_samples(fixture);
	assert_int_equal(read_back(fixture, true, 1), SAMPLES);
	assert_int_equal(ftruncate(fixture->fd, lseek(fixture->fd, 0, SEEK_END) - 12), 0);
	assert_int_equal(read_back(fixture, true, 1), SAMPLES - 1);
	assert_ok(lp_capture_salvage(fixture->fd));
	assert_int_equal(read_back(fixture, false, 1), SAMPLES - 1);
}

static void salvage_makes_room_where_the_file_cannot_grow(void **state)
{
	struct fixture *fixture = *state;
	struct rlimit usual;

	write_samples(fixture);
	getrlimit(RLIMIT_FSIZE, &usual);
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ lseek(fixture->fd, 0, SEEK_END), usual.rlim_max });
	struct lp_error *err = lp_capture_salvage(fixture->fd);

	setrlimit(RLIMIT_FSIZE, &usual);
	assert_ok(err);
	assert_in_range(read_back(fixture, false, 1), SAMPLES - 10, SAMPLES - 1);
}

static void a_file_cut_anywhere_gives_the_samples_before_the_cut(void **state)
{
	struct fixture *fixture = *state;
	uint64_t previous = SAMPLES;

	fixture->header.sections.count = 0;
	write_samples(fixture);
	assert_ok(lp_sink_end(fixture->writer));
	for (off_t size = lseek(fixture->fd, 0, SEEK_END) - 1; size >= 0; size--) {
		LP_SCOPED(lp_capture) *capture = NULL;

		assert_int_equal(ftruncate(fixture->fd, size), 0);
		LP_SCOPED(lp_error) *err = lp_capture_open(fixture->path, NULL, &capture);
		uint64_t samples = err ? 0 : capture->sample_counts[0];

		assert_true(err ? err->cause == LP_CORRUPT : capture->is_damaged);
		assert_true(samples == previous || samples + 1 == previous);
		previous = samples;
	}
}

struct order_check {
	struct lp_sink sink;
	uint64_t last_time, count;
};

static struct lp_error *check_order(struct lp_sink *sink, struct lp_bytes bytes)
{
	struct order_check *check = (struct order_check *)sink;
	struct sample_record record;

	assert_int_equal(bytes.size, sizeof(record));
	memcpy(&record, bytes.data, sizeof(record));
	assert_true(record.time >= check->last_time);
	check->last_time = record.time;
	check->count++;
	return NULL;
}

/* A record may be older than the round before its own, but not than the newest of the one before that. */
static void the_ordering_sink_sorts_what_rounds_allow(void **state)
{
	struct order_check check = { .sink.write = check_order };
	LP_SCOPED(lp_sink) *sink = lp_ordering_sink_new(&check.sink);
	uint64_t seed = 3, newest[3] = { 0 }, written[3] = { 0 };

	assert_ok(lp_sink_begin(sink, &((struct fixture *)*state)->header));
	for (int round = 0; round < 500; round++) {
		for (uint64_t left = next_random(&seed) % 20; left; left--, written[0]++) {
			uint64_t time = newest[2] + next_random(&seed) % 1000;

			newest[0] = LP_MAX(newest[0], time);
			assert_ok(write_sample(sink, time));
		}
		assert_ok(lp_sink_end_round(sink));
		assert_true(check.count >= written[1]);
		memmove(newest + 1, newest, 2 * sizeof(*newest));
		written[1] = written[0];
	}
	assert_ok(lp_sink_end(sink));
	assert_int_equal(check.count, written[0]);
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(a_file_has_its_early_and_late_sections),
		WITH_FIXTURE(an_output_that_cannot_seek_gets_pipe_mode),
		WITH_FIXTURE(a_pipe_takes_as_many_ids_as_fit_and_refuses_more),
		WITH_FIXTURE(an_unfinished_file_is_readable_and_can_be_salvaged),
		WITH_FIXTURE(salvage_makes_room_where_the_file_cannot_grow),
		WITH_FIXTURE(a_file_cut_anywhere_gives_the_samples_before_the_cut),
		WITH_FIXTURE(the_ordering_sink_sorts_what_rounds_allow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
