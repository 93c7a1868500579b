/*
 * The static libraries of elfutils 0.192 call five functions that they do not contain. Its trees are those of
 * tsearch(3), and start with the root, so a static link takes three from libc and these two (cli/package/install.mk).
 */
#include <search.h>
#include <stddef.h>

void lp_eu_search_tree_init(void **root);
void lp_eu_search_tree_fini(void **root, void (*free_node)(void *));

void lp_eu_search_tree_init(void **root)
{
	*root = NULL;
}

void lp_eu_search_tree_fini(void **root, void (*free_node)(void *))
{
	tdestroy(*root, free_node);
	*root = NULL;
}
