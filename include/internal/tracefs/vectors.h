/*
 * Reading a thread's vector registers in BPF. No program is given them, but the kernel stores them when it switches a
 * thread out, and they stay there until the thread is back in its own code. So a sleepable program wakes a real-time
 * thread on its CPU, lets it run, and reads the store only if it then finds that it was switched out.
 * Nothing waits for those threads: while they cannot run, the registers are merely unavailable.
 */
#pragma once

#include "internal/base/processor.h"
#include "internal/tracefs/bpf.h"

/* The threads, and where the running kernel keeps what is read. */
struct lp_vector_reader;

/* It leaves out the CPUs on which this process may not run. */
struct lp_error *lp_vector_reader_new(const struct lp_vector_store *store, const int *cpus, size_t cpu_count,
				      struct lp_vector_reader **ret);
void lp_vector_reader_free(struct lp_vector_reader *reader);
LP_DEFINE_SCOPED(lp_vector_reader)

/* Goes on only once the thread has been switched out. */
void lp_emit_switch(const struct lp_vector_reader *reader, struct lp_bpf_code *code, struct lp_bpf_place mapped,
		    struct lp_bpf_label failed);

/* Has the registers stored, and notes the outcome in a slot of 8 bytes. `mapped` holds any valid user address. */
void lp_emit_vector_saving(const struct lp_vector_reader *reader, struct lp_bpf_code *code, struct lp_bpf_place mapped,
			   struct lp_bpf_place saved);

/* Leaves one of their 64-bit words in R0, or jumps. Both spoil R1 to R5. */
void lp_emit_vector_word(struct lp_bpf_code *code, struct lp_bpf_place saved, unsigned int word,
			 struct lp_bpf_label failed);

/* Reads known values from this process's own registers in that way. Gives 0 if they came back, or else an errno. */
int lp_vector_reading_try(const struct lp_vector_store *store);
