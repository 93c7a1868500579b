/* Untrusted bytes written so that they stay text. */
#pragma once

#include "internal/base/text.h"

/* For a terminal: control characters and invalid UTF-8 become \n, \t or \xNN. */
void lp_escape_terminal(struct lp_text *out, const char *bytes, size_t size);
void lp_text_safe(struct lp_text *out, const char *string); /* the same, for a terminated string */

/* The same between double quotes, with quotes and backslashes escaped too. */
void lp_escape_quoted(struct lp_text *out, const char *bytes, size_t size);

/* A JSON string with its quotes. Each byte of invalid UTF-8 becomes U+FFFD. */
void lp_escape_json(struct lp_text *out, const char *bytes, size_t size);
