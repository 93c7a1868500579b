/* A piece of a function. */
if (number % 5 == 0)
	return -1;
