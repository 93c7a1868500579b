/* What the printer shares with its styles, each of which has a file. */
#pragma once

#include "internal/base/map.h"
#include "internal/report/printer.h"

/* One worker's text, on cache lines of its own. */
struct lp_sheet {
	struct lp_text out, scratch;
	struct lp_map location_texts; /* what was formatted once for each location */
	char apart[64];
};

struct lp_print_style {
	struct lp_error *(*begin)(struct lp_printer *printer,
				  struct lp_text *out); /* optional, as are end and release */
	void (*print)(struct lp_printer *printer, struct lp_sheet *sheet, struct lp_hit *hit);
	void (*end)(struct lp_printer *printer, struct lp_text *out);
	void (*release)(struct lp_printer *printer);
	bool needs_time_order;
};

extern const struct lp_print_style lp_perf_style, lp_brief_style, lp_json_style, lp_csv_style, lp_perfetto_style;

/* The fields of perf script's -F. */
enum lp_script_column {
	LP_COLUMN_HOST = 1 << 0,
	LP_COLUMN_COMM = 1 << 1,
	LP_COLUMN_PID = 1 << 2,
	LP_COLUMN_TID = 1 << 3,
	LP_COLUMN_CPU = 1 << 4,
	LP_COLUMN_TIME = 1 << 5,
	LP_COLUMN_PERIOD = 1 << 6,
	LP_COLUMN_EVENT = 1 << 7,
	LP_COLUMN_TRACE = 1 << 8,
	LP_COLUMN_ADDR = 1 << 9,
	LP_COLUMN_DATA_SRC = 1 << 10,
	LP_COLUMN_WEIGHT = 1 << 11,
	LP_COLUMN_IP = 1 << 12,
	LP_COLUMN_SYM = 1 << 13,
	LP_COLUMN_SYMOFF = 1 << 14,
	LP_COLUMN_DSO = 1 << 15,
	LP_COLUMN_SRCLINE = 1 << 16,
	LP_COLUMN_BRSTACK = 1 << 17,
	LP_COLUMN_BRSTACKSYM = 1 << 18,
};

/* What -F asks of one class of events. */
struct lp_column_choice {
	unsigned int added, removed;
	bool replaces_default;
};

struct lp_column_choices {
	struct lp_column_choice sampled, traced;
};

struct lp_error *lp_columns_parse(const char *fields, struct lp_column_choices *choices);

struct lp_printer {
	struct lp_visitor visitor;
	const struct lp_printer_options *options;
	struct lp_column_choices choices;
	const struct lp_print_style *style;
	const struct lp_analysis *analysis;
	LP_VECTOR(struct lp_sheet) sheets;
	uint64_t time_base; /* of relative times */
	bool has_relative_times, has_time_base;
	uint64_t printed; /* counted only under a limit */
	struct lp_arena arena;

	/* What the style has worked out before the first hit. */
	struct lp_event_style *event_styles;
	struct lp_strings csv_fields;
	struct lp_perfetto *perfetto;
};

unsigned int lp_columns_for(const struct lp_printer *printer, const struct lp_event *event);

/* A location's text in some form is made once. `variant` is whatever else the text depends on. */
struct lp_location_form {
	const struct lp_location *location;
	uint64_t address, variant;
};

typedef void lp_location_writer(struct lp_text *out, const struct lp_location_form *form);
void lp_sheet_location(struct lp_sheet *sheet, struct lp_location_form form, lp_location_writer *write);

/* Writes each of the stack's entries through a function, unless the text of the whole is known from an earlier hit. */
typedef void lp_entry_writer(struct lp_sheet *sheet, const struct lp_stack_entry *entry, unsigned int variant);
void lp_sheet_stack(struct lp_sheet *sheet, const struct lp_stack *stack, lp_entry_writer *write, unsigned int variant);

/* As the options limit it. A stack that was hidden or not recorded has only the hit's own location. */
struct lp_stack lp_printer_stack(const struct lp_printer *printer, struct lp_hit *hit);

/* Seconds, with 6 or 9 decimals, and the whole part aligned to the right. */
void lp_print_time(const struct lp_printer *printer, struct lp_text *out, uint64_t time, size_t width);

void lp_json_microseconds(struct lp_text *out, const char *key, uint64_t nanoseconds);

/* Aligns what was written since `start` to the right of a width. */
void lp_align_right(struct lp_text *out, size_t start, size_t width);

/* An object for each frame of the location, as elements of an array. */
void lp_print_json_frames(struct lp_text *out, const struct lp_location *location);

/* The function that was not inlined, or the data object. NULL if unknown. */
static inline const struct lp_function *lp_location_function(const struct lp_location *location)
{
	return location->symbol ?: location->frames[location->frame_count - 1].function;
}

/* The probed function; for another event the symbol, as perf has it. NULL if unknown. */
const char *lp_hit_function_name(struct lp_hit *hit);

/* A line for each frame, indented. */
void lp_print_stack_text(struct lp_text *out, struct lp_stack stack);
