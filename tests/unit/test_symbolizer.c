/* Names, source paths, and kernels that are known by kallsyms alone. */
#include "unit.h"

#include "../../report/symbols/symbolizer.h"
#include "internal/base/file.h"
#include "internal/dwarf/symbols.h"

#include <sys/mman.h>

static void names_are_spelled_as_in_the_source(void **state)
{
	static const struct {
		const char *linkage_name, *name;
	} cases[] = {
		{ "_ZN4shop4Cart3addEi", "shop::Cart::add" },
		{ "_Z4nameB5cxx11v", "name" },
		{ "_Z3maxIiET_S0_S0_", "max<int>" },
		{ "_ZN1t6ledger4post17h0123456789abcdefE", "t::ledger::post" },
		{ "_ZN1t6ledger4post17h0123456789abcdefE.llvm.123", "t::ledger::post" },
		{ "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar" },
		{ "_Read", NULL },
		{ "main", NULL },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED_FREE char *name = lp_demangle(cases[i].linkage_name, false);

		assert_string_equal(name ?: "none", cases[i].name ?: "none");
	}
}

static void only_a_compilers_suffixes_make_a_clone(void **state)
{
	static const char *const cases[][2] = {
		{ "f.cold", "f" },
		{ "f.constprop.0.isra.0", "f" },
		{ "f.part.1.cold", "f" },
		{ "main.dive", "main.dive" },
		{ "main.partial", "main.partial" },
		{ "count.0", "count.0" },
		{ "f.specialized.1", "f" },
		{ "main.part", "main.part" },
		{ "main.part.func1", "main.part.func1" },
		{ "main.cold_start", "main.cold_start" },
		{ "main.(*Cache).cold", "main.(*Cache).cold" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++)
		assert_int_equal(lp_clone_stem_length(cases[i][0]), strlen(cases[i][1]));
}

static void assert_srcline(const struct lp_location *location, const char *expected)
{
	LP_SCOPED(lp_text) text = { 0 };

	lp_frame_srcline(&text, location->frames);
	assert_string_equal(lp_text_string(&text), expected);
}

static void srclines_tell_files_apart_in_any_order(void **state)
{
	static const char *const cases[][2] = {
		{ "/src/a/net/util.c", "a/net/util.c:7" }, { "/src/b/net/util.c", "b/net/util.c:7" },
		{ "/src/b/inet/util.c", "inet/util.c:7" }, { "/src/main.c", "main.c:7" },
		{ "/src/build/.././/main.c", "main.c:7" }, { "../lib/list.h", "list.h:7" },
		{ "/usr/src/lib/list.h", "list.h:7" },
	};
	enum { COUNT = LP_COUNT(cases) };
	const struct lp_catalog_probe probe = { .path = "/program" };

	for (size_t first = 0; first < COUNT; first++) {
		LP_SCOPED(lp_symbolizer) *symbolizer = NULL;
		struct lp_source_frame frames[COUNT];
		struct lp_catalog_site sites[COUNT];
		const struct lp_location *locations[COUNT];

		assert_ok(lp_symbolizer_new(&(struct lp_symbol_options){ .lines = true }, NULL, &symbolizer));
		LP_SCOPED_FREE struct lp_location_cache *resolver = lp_location_cache_new(symbolizer);

		for (size_t step = 0, i = first; step < COUNT; step++, i = (i + 3) % COUNT) {
			frames[i] = (struct lp_source_frame){ .function = "f", .file = cases[i][0], .line = 7 };
			sites[i] = (struct lp_catalog_site){ .frames = { &frames[i], 1 } };
			locations[i] = lp_resolve_site(resolver, NULL, 0, &probe, &sites[i]);
		}
		for (size_t i = 0; i < COUNT; i++)
			assert_srcline(locations[i], cases[i][1]);
	}
}

static void kallsyms_of_another_boot_give_right_offsets(void **state)
{
	static const char listing[] = "ffffffff81000000 T _text\n"
				      "ffffffff81000100 t __read_alias\n"
				      "ffffffff81000100 T vfs_read\n"
				      "ffffffff81000300 T _etext\n"
				      "ffffffffc0000000 t loop_first\t[loop_back]\n"
				      "ffffffffc0000080 t loop_second\t[loop_back]\n"
				      "ffffffffc0009000 t other\t[other]\n";
	const uint64_t kernel = 0xffffffff9a000000, module = 0xffffffffc0700000;
	const struct lp_change mmaps[] = {
		{ .name = "[kernel.kallsyms]_text",
		  .runtime_start = kernel,
		  .size = 1 << 24,
		  .file_offset = kernel,
		  .cpu_mode = PERF_RECORD_MISC_KERNEL },
		{ .name = "/lib/modules/0/loop-back.ko.xz",
		  .runtime_start = module,
		  .size = 1 << 16,
		  .cpu_mode = PERF_RECORD_MISC_KERNEL },
	};
	const struct {
		size_t mmap;
		uint64_t offset;
		enum lp_address_kind kind;
		const char *srcline;
	} cases[] = {
		{ 0, 0x100, LP_ADDRESS_CODE, "vfs_read+0" },
		{ 0, 0x12a, LP_ADDRESS_CODE, "vfs_read+42" },
		{ 0, 0x300, LP_ADDRESS_RETURN, "vfs_read+512" },
		{ 0, 0x90000, LP_ADDRESS_CODE, "[kernel.kallsyms][ffffffff9a090000]" },
		{ 1, 0x8a, LP_ADDRESS_CODE, "loop_second+10" },
		{ 1, 0x9004, LP_ADDRESS_CODE, "[loop_back][ffffffffc0709004]" },
	};
	LP_SCOPED_FD int fd = memfd_create("kallsyms", 0);
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);
	LP_SCOPED(lp_symbolizer) *symbolizer = NULL;

	assert_ok(lp_file_write(fd, listing, strlen(listing)));
	assert_ok(lp_symbolizer_new(&(struct lp_symbol_options){ .kallsyms = path }, NULL, &symbolizer));
	LP_SCOPED_FREE struct lp_location_cache *resolver = lp_location_cache_new(symbolizer);

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		struct lp_mapping mapping = lp_symbolizer_map(symbolizer, NULL, &mmaps[cases[i].mmap]);

		assert_srcline(
			lp_resolve_address(resolver, &mapping, mapping.runtime_start + cases[i].offset, cases[i].kind),
			cases[i].srcline);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_are_spelled_as_in_the_source),
		cmocka_unit_test(only_a_compilers_suffixes_make_a_clone),
		cmocka_unit_test(srclines_tell_files_apart_in_any_order),
		cmocka_unit_test(kallsyms_of_another_boot_give_right_offsets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
