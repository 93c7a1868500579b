/* The other static function named helper. */
static volatile int sink;

__attribute__((noinline)) static int helper(int n)
{
	return sink = n + 4;
}

int call_twin(int n)
{
	return helper(n);
}
