/* An ELF file with any bytes in it, through what a report asks of an address. The seeds are scattered.c. */
#include "internal/base/file.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/frames.h"
#include "internal/dwarf/symbols.h"
#include "target.h"

#include <sys/mman.h>

enum { MAX_SECTIONS = 16, MAX_CODE = 600, STEP = 5 };

static void ask_about(struct lp_binary *binary, struct lp_frame_finder *finder, uint64_t link_address,
		      struct lp_text *names)
{
	struct lp_source_frames frames = lp_frames_at(finder, link_address);
	const struct lp_symbol *symbol = lp_binary_symbol_at(binary, link_address);

	for (size_t i = 0; i < frames.count; i++) {
		lp_write_string(names, frames.items[i].function);
		lp_write_string(names, frames.items[i].file);
		lp_write_string(names, frames.items[i].function_file);
	}
	if (symbol)
		lp_write_string(names, lp_binary_clone_origin(binary, symbol)->name);
	lp_binary_cfi_at(binary, link_address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LP_SCOPED_FD int fd = memfd_create("binary", 0);
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED(lp_error) *err = lp_file_write(fd, data, size) ?: lp_binary_open(path, NULL, &binary);
	LP_SCOPED(lp_frame_finder) *finder = err ? NULL : lp_frame_finder_new(binary, NULL);
	LP_SCOPED(lp_text) names = { 0 };
	struct lp_section section;

	for (size_t i = 0; !err && i < MAX_SECTIONS && lp_binary_section(binary, i, &section); i++)
		for (uint64_t at = 0; section.is_code && at < LP_MIN(section.size, (uint64_t)MAX_CODE); at += STEP)
			ask_about(binary, finder, section.link_address + at, &names);
	return 0;
}
