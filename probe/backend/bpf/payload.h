/* The payload of an event whose hits BPF writes. Readers cannot tell it from one of tracefs. */
#pragma once

#include "generator.h"

#include "internal/tracefs/bpf_ring.h"

/* Leads to the hit that is being written: a struct lp_bpf_hit, and then its payload. */
#define DRAFT R7
#define HIT(member) LP_BPF_MEMBER(((struct lp_bpf_place){ .base = DRAFT }), struct lp_bpf_hit, member)

/* Where the fields that every event has are. A return has a second address. */
enum { LP_PAYLOAD_PID = 4, LP_PAYLOAD_ADDRESS = 8 };

struct lp_payload {
	uint32_t type_id;
	const unsigned int *offsets; /* of the event's arguments */
	size_t count, string_count;
	unsigned int fixed_size; /* the strings come after so many bytes */
	unsigned int tape_room;	 /* and the tapes after those */
	const char *format;
};

/* format.c */
struct lp_payload lp_payload_of(const struct lp_planned_event *event, uint32_t type_id, struct lp_arena *arena);

/* payload.c. The common fields come from the members of the hit. */
struct lp_error *lp_emit_common_fields(struct lp_generator *generator);
struct lp_error *lp_emit_payload(struct lp_generator *generator, const struct lp_payload *payload,
				 const struct lp_planned_site *site);
unsigned int lp_payload_most_size(const struct lp_payload *payload);
