/* A literal load, and an exclusive load and store. */
static int counter;

__attribute__((noipa)) double ratio(void)
{
	return 2.718281828;
}

/* The store comes first, as LLVM may place it. */
__asm__(".text; .type rotated, %function; rotated: b 2f; 1: stxr w3, w2, [x0]; cbz w3, 3f;"
	"2: ldxr w3, [x0]; cmp w3, w1; b.eq 1b; clrex; 3: ret; .size rotated, . - rotated");

int main(void)
{
	return __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST) + (ratio() < 2);
}
