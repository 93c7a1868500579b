/* Built for 32-bit x86, without the C library: parameters on the stack, short pointers, a result in two registers. */
struct crate {
	const char *label;
	long mass;
	struct crate *under;
};

int lifted = -7;

__attribute__((noinline, weak)) long long lift(struct crate *crate, int floors)
{
	long long work = (long long)crate->under->mass * floors * 100000;

	lifted++;
	return work;
}

void _start(void) /* NOLINT(bugprone-reserved-identifier) */
{
	char label[] = "tiles";
	struct crate low = { 0, 70000, 0 }, top = { label, -5, &low };
	volatile int floors = -3;
	int status = lift(&top, floors) != -21000000000;

	__asm__ volatile("int $0x80" : : "a"(1), "b"(status));
}
