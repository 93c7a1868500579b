/* Errors, notices and progress, on standard error. */
#include "cli.h"

#include "internal/base/escape.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { SUBJECT_CONTEXT = 100 }; /* bytes of a long subject that are shown on each side of the caret */

static const char erase_line[] = "\r\033[K";

static void add_subject(struct lp_text *out, const char *subject, size_t column)
{
	size_t length = strlen(subject), caret = LP_MIN(column ? column - 1 : 0, length), width = 0;
	size_t first = caret - LP_MIN(caret, (size_t)SUBJECT_CONTEXT), start = out->size;

	lp_text_add(out, first ? "  ..." : "  ");
	lp_escape_terminal(out, subject + first, caret - first);
	for (size_t i = start; i < out->size; i++)
		width += (out->data[i] & 0xc0) != 0x80;
	lp_escape_terminal(out, subject + caret, LP_MIN(length - caret, (size_t)SUBJECT_CONTEXT));
	lp_text_add(out, length - caret > SUBJECT_CONTEXT ? "...\n" : "\n");
	if (column) {
		lp_text_repeat(out, ' ', width);
		lp_text_add(out, "^\n");
	}
}

int cli_fail(struct lp_error *failure)
{
	LP_SCOPED(lp_error) *err = failure;
	LP_SCOPED(lp_text) out = { 0 };

	/* The reader has seen enough, as with `| head`. */
	if (err->system_errno == EPIPE)
		return CLI_SUCCESS;
	if (err->system_errno == EMFILE && !strstr(err->hint ?: "", "ulimit"))
		lp_error_hint(err, "raise the limit on descriptors, with ulimit -n");
	lp_text_safe_lines(&out, "lineprobe: ", "  ", err->message);
	if (err->subject)
		add_subject(&out, err->subject, err->column);
	if (err->hint)
		lp_text_safe_lines(&out, "  hint: ", "        ", err->hint);
	fputs(lp_text_string(&out), stderr);
	return err->cause == LP_USAGE || err->cause == LP_SYNTAX ? CLI_BAD_USAGE : CLI_FAILURE;
}

static void say(const struct lp_notices *notices, enum lp_notice_level level, const char *text)
{
	const struct cli *cli = (const struct cli *)notices;
	LP_SCOPED(lp_text) out = { 0 };

	if ((level == LP_DETAIL && !cli->verbose) || (level == LP_NOTE && cli->quiet))
		return;
	if (cli->showing_progress)
		lp_text_add(&out, erase_line);
	lp_text_safe_lines(&out, level == LP_WARNING ? "lineprobe: warning: " : "lineprobe: ", "  ", text);
	fputs(lp_text_string(&out), stderr);
}

static void show_progress(const struct lp_notices *notices, const char *work, uint64_t done, uint64_t total)
{
	struct cli *cli = (struct cli *)notices;

	if (cli->quiet || !isatty(STDERR_FILENO))
		return;
	if (done < total)
		fprintf(stderr, "%s%s: %.0f%%", erase_line, work, 100.0 * (double)done / (double)total);
	else if (cli->showing_progress)
		fputs(erase_line, stderr);
	cli->showing_progress = done < total;
}

struct lp_notices cli_notices(void)
{
	return (struct lp_notices){ .say = say, .progress = show_progress };
}
