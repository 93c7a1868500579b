/* A literal load, and an exclusive load and store. */
static int counter;

__attribute__((noipa)) double ratio(void)
{
	return 2.718281828;
}

int main(void)
{
	return __atomic_fetch_add(&counter, 1, __ATOMIC_SEQ_CST) + (ratio() < 2);
}
