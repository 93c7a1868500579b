/* Untrusted bytes written so that they stay text. */
#pragma once

#include "internal/base/text.h"

/* For a terminal: control characters and invalid UTF-8 become \n, \t or \xNN. */
void lp_escape_terminal(struct lp_text *out, const char *bytes, size_t size);
void lp_text_safe(struct lp_text *out, const char *string); /* the same, for a terminated string */

/* printf for a terminal: each %s is escaped, and the format is not. It takes %s, %d, %u and %x, with no widths. */
void lp_text_safef(struct lp_text *out, const char *format, ...) LP_PRINTF(2, 3);

/* Each of the lines after a prefix, and with a newline. */
void lp_text_safe_lines(struct lp_text *out, const char *first_prefix, const char *prefix, const char *lines);

/* A line of source. Tabs become blanks, since any columns in front would move their stops. */
void lp_text_safe_source(struct lp_text *out, const char *line);

/* Cuts UTF-8 that is longer than this between two characters, and adds "...". */
void lp_text_shorten(struct lp_text *text, size_t size);

/* For XML, of text that is safe for a terminal already, since XML has no way to write a control character. */
void lp_escape_xml(struct lp_text *out, const char *safe, size_t size);

/* For a terminal, between double quotes, with quotes and backslashes escaped too. */
void lp_escape_quoted(struct lp_text *out, const char *bytes, size_t size);

/* A JSON string with its quotes. Each byte of invalid UTF-8 becomes U+FFFD. */
void lp_escape_json(struct lp_text *out, const char *bytes, size_t size);
