/* What annotate gathers, and its printed forms. */
#pragma once

#include "internal/report/commonest.h"

#include "internal/report/annotate.h"
#include "internal/report/pack.h"

enum { LP_COMMONEST_VALUES = 3 };

struct lp_field_counts {
	const char *name;
	struct lp_commonest counts;
	struct lp_value_counts values; /* commonest first */
};

/* The hits of one event on one line. */
struct lp_line_hits {
	unsigned int line; /* 0 for hits that have none */
	const struct lp_event *event;
	uint64_t hits;
	LP_VECTOR(struct lp_field_counts) fields;
};

struct lp_address_counts {
	const struct lp_location *location;
	uint64_t hits;
};

struct lp_annotated_instruction {
	const struct lp_function *symbol;
	uint64_t address, hits;
	const char *text;
	const char *target; /* symbol+offset of a direct call or jump, or NULL */
	const char *file;   /* NULL if it has no line */
	unsigned int line;
};

/* One function's hits in one file. Probes share a listing, and each other event has its own. */
struct lp_annotated_function {
	struct lp_frame frame;	      /* of the hit with the lowest line */
	const struct lp_event *event; /* NULL for probes */
	uint64_t hits;
	LP_VECTOR(struct lp_line_hits *) lines;		 /* by line, then by event */
	LP_VECTOR(struct lp_address_counts *) addresses; /* by address */
	const struct lp_source *source;			 /* NULL if it was not found */
	unsigned int first_line, last_line;		 /* to show */
	bool is_source_newer;
	LP_VECTOR(struct lp_annotated_instruction) instructions;
};

struct lp_annotation {
	struct lp_visitor visitor;
	const struct lp_annotate_options *options;
	LP_VECTOR(struct lp_annotated_function *) functions; /* busiest first */
	struct lp_capture_sources *sources;
	struct lp_map by_function, by_line, by_address;
	struct lp_text key;
	struct lp_arena arena;
};

struct lp_error *lp_annotation_gather(struct lp_annotation *annotation, struct lp_analysis *analysis);
struct lp_error *lp_annotation_disassemble(struct lp_annotation *annotation, struct lp_annotated_function *function);

void lp_annotation_text(const struct lp_annotation *annotation, struct lp_text *out);
void lp_annotation_json(const struct lp_annotation *annotation, struct lp_text *out);

/* Steps through the lines to show: those of the function that have text, and any that has hits. */
struct lp_shown_line {
	unsigned int number;
	const char *text; /* or NULL */
	uint64_t hits;
	size_t first_entry, end_entry; /* among the function's lines */
	bool has_started;
};

bool lp_next_shown_line(const struct lp_annotated_function *function,
			struct lp_shown_line *line); /* from a zeroed one */
