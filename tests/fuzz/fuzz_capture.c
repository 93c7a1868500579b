/* Any bytes, as a capture, give an error or some hits, which every printer can show. */
#include "internal/base/file.h"
#include "internal/report/printer.h"
#include "target.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LP_SCOPED_FD int input = memfd_create("capture", 0), output = open("/dev/null", O_WRONLY);
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", input);
	LP_SCOPED(lp_error) *err = lp_file_write(input, data, size);
	LP_SCOPED(lp_analysis) *analysis = NULL;

	/* Binaries have their own fuzzers, and reading this machine's would take all the time: the symfs has none. */
	struct lp_analysis_options options = { .symbols = { .symfs = "/proc/self/fdinfo", .lines = true },
					       .threads = 1 };
	struct lp_strings paths = { .items = (const char *[]){ path }, .count = 1 };

	assert(!err);
	if ((err = lp_analysis_open(&paths, &options, &analysis))) {
		assert(strstr(err->message, "/proc/self/fd/"));
		return 0;
	}
	for (enum lp_print_format format = LP_PRINT_TEXT; format <= LP_PRINT_PERFETTO; format++) {
		LP_SCOPED(lp_printer) *printer = NULL;
		LP_SCOPED(lp_error) *failure =
			lp_printer_new(&(struct lp_printer_options){ .format = format, .fd = output }, &printer);

		assert(!failure);
		failure = lp_analysis_walk(analysis, lp_printer_visitor(printer));
	}
	return 0;
}
