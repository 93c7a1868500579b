/* Reads link addresses, one a line, and prints their inline stacks as llvm-symbolizer does, but without columns. */
#include "internal/base/text.h"
#include "internal/dwarf/frames.h"

#include <stdio.h>
#include <unistd.h>

static void add_stack(struct lp_text *out, struct lp_source_frames frames)
{
	if (!frames.count)
		lp_text_add(out, "??\n??:0\n");
	for (size_t i = 0; i < frames.count; i++) {
		lp_text_add(out, frames.items[i].function ?: "??");
		lp_text_char(out, '\n');
		lp_text_add(out, frames.items[i].file ?: "??");
		lp_text_char(out, ':');
		lp_text_unsigned(out, frames.items[i].line);
		lp_text_char(out, '\n');
	}
	lp_text_char(out, '\n');
}

static struct lp_error *symbolize(const char *path)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED(lp_text) out = { 0 };
	Dwarf *dwarf;
	char line[64];

	LP_TRY(lp_binary_open(path, NULL, &binary));
	LP_TRY(lp_binary_dwarf(binary, &dwarf));
	while (fgets(line, sizeof(line), stdin)) {
		add_stack(&out, lp_binary_frames_at(binary, strtoull(line, NULL, 16)));
		if (out.size > BUFSIZ)
			LP_TRY(lp_text_flush(&out, STDOUT_FILENO));
	}
	return lp_text_flush(&out, STDOUT_FILENO);
}

int main(int argc, char **argv)
{
	LP_SCOPED(lp_error) *err =
		argc == 2 ? symbolize(argv[1]) : lp_error_new(LP_USAGE, "usage: symbolize FILE <ADDRESSES");

	if (err)
		fprintf(stderr, "%s\n%s\n", err->message, err->hint ?: "");
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
