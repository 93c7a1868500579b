/* A library with one function, for obedient.c to load. */
int twice(int number)
{
	return 2 * number;
}
