/* Event names, CPU lists and mappings. */
#include "unit.h"

#include "internal/tracefs/process.h"
#include "internal/tracefs/recorder.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void sampling_events_are_spelled_as_in_perf(void **state)
{
	static const struct {
		const char *name;
		uint32_t type;
		uint64_t config;
		bool exclude_user, exclude_kernel;
		unsigned int precise_ip;
	} cases[] = {
		{ "cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, false, false, 0 },
		{ "cycles:upp", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false, true, 2 },
		{ "faults:k", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, true, false, 0 },
		{ "r01c2:uk", PERF_TYPE_RAW, 0x1c2, false, false, 0 },
	};
	static const char *const others[] = { "", "cpu", "cs:switch", "sched:sched_switch", "read", "r", "r1z" };

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		struct perf_event_attr attr = { 0 };

		if (!lp_sampling_event(cases[i].name, &attr) || attr.type != cases[i].type ||
		    attr.config != cases[i].config || attr.exclude_user != cases[i].exclude_user ||
		    attr.exclude_kernel != cases[i].exclude_kernel || attr.precise_ip != cases[i].precise_ip)
			fail_msg("%s", cases[i].name);
	}
	for (size_t i = 0; i < LP_COUNT(others); i++)
		if (lp_sampling_event(others[i], &(struct perf_event_attr){ 0 }))
			fail_msg("'%s' was accepted", others[i]);
}

static void cpu_lists_name_online_cpus(void **state)
{
	static const char *const bad[] = { "", "0,", "1-0", "0-", "-1", "0 1", "8191", "99999999999999999999" };
	LP_SCOPED_FREE struct lp_cpus all = { 0 }, one = { 0 };

	assert_ok(lp_cpus_choose(NULL, &all));
	assert_int_equal(all.count, sysconf(_SC_NPROCESSORS_ONLN));
	assert_ok(lp_cpus_choose("0,0-0", &one));
	assert_int_equal(one.count, 1);
	for (size_t i = 0; i < LP_COUNT(bad); i++) {
		LP_SCOPED(lp_error) *err = lp_cpus_choose(bad[i], &one);

		if (!err || err->cause != LP_USAGE)
			fail_msg("'%s' was accepted", bad[i]);
	}
}

static void a_deleted_mapping_keeps_its_name(void **state)
{
	char path[] = "/tmp/a name with blanks XXXXXX";
	LP_SCOPED_FD int fd = mkstemp(path);
	LP_SCOPED(lp_mappings) mappings = { 0 };
	size_t page = getpagesize(), found = 0;
	void *memory = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, (off_t)page);
	struct stat file;

	assert_int_equal(fstat(fd, &file) | unlink(path), 0);
	assert_ok(lp_mappings_read(getpid(), &mappings));
	LP_EACH(mapping, &mappings) {
		if (mapping->runtime_start != (uintptr_t)memory)
			continue;
		found++;
		assert_string_equal(mapping->path, path);
		assert_true(mapping->is_deleted && mapping->is_shared && mapping->protection == PROT_READ);
		assert_int_equal(mapping->file_offset, page);
		assert_int_equal(mapping->inode, file.st_ino);
	}
	assert_int_equal(found, 1);
	munmap(memory, page);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sampling_events_are_spelled_as_in_perf),
		cmocka_unit_test(cpu_lists_name_online_cpus),
		cmocka_unit_test(a_deleted_mapping_keeps_its_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
