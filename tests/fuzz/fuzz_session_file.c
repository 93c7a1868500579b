/* Any bytes either parse as a session file or get an error that says where. */
#include "internal/session/file.h"
#include "target.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	LP_SCOPED(lp_session_file) file = { 0 };
	LP_SCOPED(lp_error) *err =
		lp_session_file_parse("f", (struct lp_bytes){ data, size }, &(struct lp_strings){ 0 }, &file);

	if (err) {
		assert(strncmp(err->message, "f:", 2) == 0);
		assert(!err->subject || (err->column >= 1 && err->column <= strlen(err->subject) + 1));
	} else {
		assert(file.probes.count);
	}
	return 0;
}
