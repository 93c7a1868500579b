/* Runs a fuzz target on the files that are named. Its seeds include every input that once found a fault. */
#include "internal/base/file.h"
#include "target.h"

#include <stdio.h>

enum { MAX_INPUT_SIZE = 1 << 20 };

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		LP_SCOPED(lp_text) input = { 0 };
		LP_SCOPED(lp_error) *err = lp_file_read(argv[i], MAX_INPUT_SIZE, &input);

		if (err) {
			fprintf(stderr, "%s\n", err->message);
			return EXIT_FAILURE;
		}
		LLVMFuzzerTestOneInput((const uint8_t *)lp_text_string(&input), input.size);
	}
	return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
