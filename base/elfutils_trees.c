/*
 * The static libraries of elfutils 0.192 call five functions that they do not contain. A static link gets them from
 * here, under elfutils' names (see cli/package/install.mk). Its trees are those of tsearch(3), and start with the root.
 */
#include <search.h>
#include <stddef.h>

void *lp_eu_tsearch(const void *key, void **root, __compar_fn_t compare);
void *lp_eu_tfind(const void *key, void **root, __compar_fn_t compare);
void *lp_eu_tdelete(const void *key, void **root, __compar_fn_t compare);
void lp_eu_search_tree_init(void **root);
void lp_eu_search_tree_fini(void **root, void (*free_node)(void *));

void *lp_eu_tsearch(const void *key, void **root, __compar_fn_t compare)
{
	return tsearch(key, root, compare);
}

void *lp_eu_tfind(const void *key, void **root, __compar_fn_t compare)
{
	return tfind(key, root, compare);
}

void *lp_eu_tdelete(const void *key, void **root, __compar_fn_t compare)
{
	return tdelete(key, root, compare);
}

void lp_eu_search_tree_init(void **root)
{
	*root = NULL;
}

void lp_eu_search_tree_fini(void **root, void (*free_node)(void *))
{
	tdestroy(*root, free_node);
	*root = NULL;
}
