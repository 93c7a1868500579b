/* Samples' raw payloads, decoded by their events' formats. Once made, any thread may use it. */
#pragma once

#include "internal/dwarf/catalog.h"
#include "internal/tracefs/records.h"

enum lp_field_shape { LP_FIELD_NUMBER, LP_FIELD_FIXED_ARRAY, LP_FIELD_DYNAMIC_ARRAY, LP_FIELD_RELATIVE_ARRAY };

struct lp_payload_field {
	const char *name;
	enum lp_field_shape shape;
	size_t offset, size, element_size;
	bool is_signed, is_string, is_pointer;
};

/* How the payloads of one of the header's events are laid out. */
struct lp_payload_layout {
	const struct lp_catalog_event *catalog_event; /* NULL unless it is one of lineprobe's */
	struct tep_event *format;		      /* NULL if the event has none */
	const struct lp_payload_field *fields;	      /* without the common_ and __probe_ ones */
	const char *const *field_names;
	size_t field_count;
	const struct lp_payload_field *probe_ip, *probe_function, *probe_return_ip; /* each may be NULL */
	const struct lp_print_piece *print_format;				    /* NULL where it cannot be used */
	bool swap;
};

/* All that it takes to read the records of one stream. A zeroed one knows no events. */
struct lp_payloads {
	struct lp_parser *parser;
	struct lp_catalog catalog;
	struct lp_payload_layout *layouts;  /* for each of the header's events */
	bool has_helpers;		    /* so hits must go through a pairing */
	size_t layout_count, section_count; /* of the header, when it was last read */
	struct tep_handle *tep;
	struct lp_arena arena;
};

/*
 * Reads the header, or what it has gained since the last call; the layouts move. A format or a catalog that cannot be
 * read is a notice, and its events go without.
 */
void lp_payloads_update(struct lp_payloads *payloads, const struct lp_capture_header *header,
			const struct lp_notices *notices);
void lp_payloads_release(struct lp_payloads *payloads);

/* For a layout with a catalog event. The result borrows from the arena and the sample. */
struct lp_raw_hit lp_payload_raw_hit(const struct lp_payload_layout *layout, const struct lp_sample *sample,
				     struct lp_arena *arena);

/* The fields as the format types them, as one struct. It borrows likewise. */
struct lp_value lp_payload_fields(const struct lp_payload_layout *layout, struct lp_bytes raw, struct lp_arena *arena);

/* A numeric field, zero-extended; 0 if the field is NULL or the payload is too short. */
uint64_t lp_payload_number(const struct lp_payload_layout *layout, const struct lp_payload_field *field,
			   struct lp_bytes raw);

/* Where a probe sits: for a return probe, its function. For other events, the sample's ip. */
uint64_t lp_payload_probed_address(const struct lp_payload_layout *layout, const struct lp_sample *sample);
