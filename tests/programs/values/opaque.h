/* Keeps the optimiser from seeing through a call, or from dropping values. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline, weak))
#else
#define OPAQUE __attribute__((noipa))
#endif

#define KEEP(a, b, c, d) __asm__ volatile("nop" : : "r"(a), "r"(b), "r"(c), "r"(d) : "memory")
