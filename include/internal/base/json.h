/* Writes compact JSON. Each call takes the member's key, or NULL in an array and at the top, and adds any comma. */
#pragma once

#include "internal/base/text.h"

void lp_json_key(struct lp_text *out, const char *key); /* for a value that the caller writes itself */
void lp_json_open_object(struct lp_text *out, const char *key);
void lp_json_close_object(struct lp_text *out);
void lp_json_open_array(struct lp_text *out, const char *key);
void lp_json_close_array(struct lp_text *out);

void lp_json_string(struct lp_text *out, const char *key, const char *string); /* NULL is null */
void lp_json_unsigned(struct lp_text *out, const char *key, uint64_t number);
void lp_json_signed(struct lp_text *out, const char *key, int64_t number);
void lp_json_address(struct lp_text *out, const char *key, uint64_t address);
void lp_json_bool(struct lp_text *out, const char *key, bool truth);
void lp_json_null(struct lp_text *out, const char *key);

/* NaN and the infinities, which JSON lacks, are the strings "nan", "inf" and "-inf". */
void lp_json_double(struct lp_text *out, const char *key, double number);

/* The shortest decimal that reads back as the same double. */
void lp_text_double(struct lp_text *out, double number);
