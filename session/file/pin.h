/* Pins: a probe that says what its line reads, so that it cannot drift to another statement unnoticed. */
#pragma once

#include "internal/session/file.h"

/* For a resolved probe. The error says where the text is now. */
struct lp_error *lp_pin_check(const struct lp_session_file *file, const struct lp_file_probe *probe);

/* For a pinned probe that did not resolve: adds where its text is now, if that can be told. */
struct lp_error *lp_pin_explain(struct lp_error *err, const struct lp_session_file *file,
				const struct lp_file_probe *probe, struct lp_session *session);
