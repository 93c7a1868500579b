/* Functions that reach a leaf, which has no frame, in several ways. */
#define KEPT __attribute__((noinline))

volatile int sink;

KEPT void leaf(void)
{
	sink++;
}

KEPT void other(void)
{
	sink--;
}

KEPT void hands_over(void)
{
	sink++;
	leaf();
}

KEPT void once(void)
{
	other();
	leaf(); /* the only call */
	sink++;
}

KEPT void twice(void)
{
	leaf();
	leaf();
	sink++;
}

KEPT void also_by_tail_call(void)
{
	leaf();
	hands_over();
	sink++;
}

int main(void)
{
	leaf();
	hands_over();
	once();
	twice();
	also_by_tail_call();
	return 0;
}
