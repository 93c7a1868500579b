/* What the programs of one installation share. Each trigger has a program, which holds the code of its sites. */
#pragma once

#include "payload.h"

#include "internal/tracefs/vectors.h"

/* Each event has a counter for each of these reasons not to send a hit. */
enum lp_omission { LP_OMITTED_LOST, LP_OMITTED_REJECTED, LP_OMITTED_UNDECIDED, LP_OMISSION_COUNT };

struct lp_keyed_site {
	uint64_t key;
	size_t event_index;
	const struct lp_planned_site *planned;
};

/* The sites of one trigger, or of its links. Those that have the same key are on the same instruction. */
struct lp_program {
	LP_VECTOR(struct lp_keyed_site) sites;
	struct lp_map keys; /* of const struct lp_site *: the first with each */
	size_t instruction_count;
	/*
	 * The second sends perf's samples. They stay open until they are detached: a program that is freed first makes
	 * that wait for one more grace period.
	 */
	int fds[2];
	struct lp_bpf_map counts; /* for LP_ACTION_COUNT, by key */
};

struct lp_programs {
	LP_VECTOR(struct lp_program) all; /* in the order of firing, which is that of the triggers backwards */
	struct lp_payload *payloads;	  /* for each event */
	const struct lp_bpf_ring *ring;	  /* the way out; NULL where hits leave as the samples of perf events, */
	struct lp_bpf_map outputs;	  /* which are here, by event and then by CPU */
	bool uses_links;		  /* in place of triggers */
	bool has_file_offsets;		  /* those are the keys of its sites */
	struct btf *btf;		  /* the kernel's, from when a program needs it until all are loaded */
	uint32_t cpu_limit;
	unsigned int hit_size; /* of the largest */
	struct lp_bpf_map drafts, handed_over, omitted, carried, gates;
	struct lp_bpf_map spent;	  /* the nanoseconds that hits have taken; not created unless they are timed */
	struct lp_vector_reader *vectors; /* NULL if no site needs it */
};

/* hits.c */
struct lp_error *lp_hit_maps_create(struct lp_installation *installation, const struct lp_backend_host *host);
struct lp_error *lp_hit_program_load(const struct lp_installation *installation, struct lp_program *program,
				     const struct lp_audience *audience);
void lp_hit_omissions_read(struct lp_installation *installation);

/* drafts.c. The code sets DRAFT, or is about that one; it spoils all but CONTEXT. */
struct lp_error *lp_drafts_create(struct lp_programs *programs);
void lp_emit_draft_taking(const struct lp_programs *programs, struct lp_bpf_code *code);
void lp_emit_jump_if_scrap(struct lp_bpf_code *code, struct lp_bpf_label label); /* none was free: its hit is lost */
void lp_emit_draft_return(struct lp_bpf_code *code);
void lp_emit_draft_finding(const struct lp_programs *programs, struct lp_bpf_code *code, struct lp_bpf_place index,
			   struct lp_bpf_label absent);
struct lp_bpf_place lp_draft_index(void);
struct lp_bpf_place lp_draft_start_time(void);
struct lp_bpf_place lp_draft_loop_context(void);

/* From one program to the next on the same hit. */
void lp_emit_draft_handover(const struct lp_programs *programs, struct lp_bpf_code *code, struct lp_bpf_label failed);
void lp_emit_draft_receipt(const struct lp_programs *programs, struct lp_bpf_code *code, struct lp_bpf_label none);

/* gate.c. The code goes on if the hit is to be sent. An entry jumps to `lost` if there is no room to remember its call.
 */
struct lp_error *lp_gates_create(struct lp_programs *programs);
struct lp_error *lp_emit_gate(struct lp_generator *generator, const struct lp_gate *gate, struct lp_bpf_label rejected,
			      struct lp_bpf_label lost);

/* vectors.c. A hit that its condition rejects pays for them only if that needs them. */
enum lp_vector_need { LP_VECTORS_UNUSED, LP_VECTORS_FOR_FETCHES, LP_VECTORS_FOR_CONDITION };

enum lp_vector_need lp_site_vector_need(const struct lp_planned_event *event, const struct lp_planned_site *site);
void lp_emit_vectors(struct lp_generator *generator); /* before their terms */

/* Until a program's first thread has been switched out once, the kernel may not have its thread pointer. */
bool lp_site_may_switch_for_thread(const struct lp_target *target, const struct lp_planned_event *event,
				   const struct lp_planned_site *site);
struct lp_error *lp_emit_thread_pointer_refresh(struct lp_generator *generator);

/* touches.c. Gives a trigger the arguments that bring its sites' pages into memory, where its program cannot. */
void lp_add_touches(struct lp_installation *installation, const struct lp_program *program,
		    struct lp_planned_event *trigger);

/* counter.c */
struct lp_error *lp_counter_load(const struct lp_installation *installation, struct lp_program *program,
				 const struct lp_audience *audience);
void lp_counter_read(struct lp_installation *installation, const struct lp_program *program);
