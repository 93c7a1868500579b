/* Recursion through a pointer, in a program that never unwinds or switches stacks. */
static int (*volatile next)(int);
static volatile int sink;

__attribute__((noipa)) int leaf(int n)
{
	return n + 1;
}

__attribute__((noipa)) int visit(int n)
{
	if (!n)
		return leaf(n);
	return sink = next(n - 1) + 1;
}

__attribute__((noipa)) int dispatch(int n)
{
	return next(n);
}

int main(void)
{
	next = visit;
	return dispatch(100) != 101;
}
