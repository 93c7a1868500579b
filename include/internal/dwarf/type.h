/* Source types, whether they came from DWARF or from BTF. Typedefs and qualifiers show only in a type's name. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/vector.h"
#include "internal/dwarf/habits.h"

enum lp_type_kind {
	LP_TYPE_OPAQUE, /* void, a function, or something that cannot be shown */
	LP_TYPE_INTEGER,
	LP_TYPE_CHAR, /* plain char: an integer, whose pointers and arrays are text */
	LP_TYPE_BOOL,
	LP_TYPE_ENUM,
	LP_TYPE_FLOAT,
	LP_TYPE_POINTER,
	LP_TYPE_REFERENCE,
	LP_TYPE_ARRAY,
	LP_TYPE_STRUCT, /* classes and unions too */
};

struct lp_enumerator {
	const char *name;
	uint64_t number; /* extended by the type's sign */
};

struct lp_member {
	const char *name; /* NULL for a base class, and for an anonymous struct or union */
	const struct lp_type *type;
	uint64_t bit_offset;
	unsigned int bit_size; /* 0 unless it is a bitfield */
	bool is_embedded;      /* in Go: its fields can be named as the struct's own */

	/* A member of a Rust enum exists only while the struct's tag has this value, or none that another claims. */
	enum { LP_MEMBER_ALWAYS, LP_MEMBER_TAGGED, LP_MEMBER_OTHERWISE } presence;
	uint64_t tag;

	/* For a virtual base: how far before the address of the object's vtable its offset is kept. Otherwise 0. */
	uint64_t vtable_distance;
};

/* Of the kinds that Go's reflection has, those that DWARF describes as ordinary structs. */
enum lp_go_kind { LP_GO_INTERFACE = 20, LP_GO_SLICE = 23, LP_GO_STRING = 24 };

/* The name given to what a Go func points to, whose member fn is the code. */
#define LP_GO_CLOSURE "runtime.funcval"

/* A type that an interface, a trait object or a base class may turn out to have. */
struct lp_dynamic_type {
	const struct lp_type *type;
	uint64_t link_address, size; /* of its vtable or its description; with no size, only that address tells it */
	bool is_direct;		     /* a Go interface holds the value itself, rather than its address */
	bool is_likely;		     /* these come first */
};

struct lp_dynamic_types {
	LP_ITEMS(struct lp_dynamic_type);
};

enum { LP_MAX_TYPE_PARAMETERS = 5 };

/* A struct's members are read on first use, since one kernel type leads to thousands. Embed this to supply them. */
struct lp_members {
	const struct lp_member *items;
	size_t count;
	uint64_t size;		     /* of a struct that was only declared where it was met */
	const struct lp_member *tag; /* of a Rust enum, or NULL */
	const char *struct_name;     /* its own, under any typedef: "basic_string<char, ...>"; or NULL */
	const struct lp_type *parameters[LP_MAX_TYPE_PARAMETERS]; /* of a template or a generic type; or NULL */
	enum lp_language language;				  /* known before they are filled */
	enum lp_go_kind go_kind;
	bool is_polymorphic;	  /* it starts with a pointer to a vtable */
	bool is_passed_in_memory; /* a C++ class that registers may not hold */
	bool declares_copying;	  /* the same, for a copy constructor or a destructor that may be "= default" unsaid */
	void (*fill)(struct lp_members *members); /* NULL once they are there */
	const struct lp_dynamic_types *(*find_dynamic_types)(struct lp_members *members, const char *interface_name);
};

struct lp_type {
	enum lp_type_kind kind;
	const char *name;   /* as the source spells it: "const char *", "size_t" */
	uint64_t size;	    /* 0 if unknown */
	uint64_t alignment; /* 0 unless the source asks for one */
	bool is_signed;
	bool is_hex;
	bool is_big_endian; /* then the bits of a bitfield count from the most significant one, too */
	bool is_quad;	    /* a float of 16 bytes that is IEEE 754's, and not the x87's */
	bool is_vector;	    /* an array that is passed in a vector register */
	bool is_user;	    /* a kernel's pointer into user memory */
	bool is_function;
	bool follows_call;	      /* code within a function, to which a call returns */
	bool is_wide_character;	      /* an integer whose pointers and arrays are text */
	bool is_text;		      /* a sequence of bytes that was asked for as a string */
	const char *interface_name;   /* in Go, under any alias */
	const struct lp_type *target; /* what a pointer or a reference leads to; an array's element */
	uint64_t count;		      /* of elements (0 if unknown), or of enumerators */
	int64_t lower_bound;	      /* the index of an array's first element */
	uint64_t stride;	      /* in bytes, between elements that do not follow each other; otherwise 0 */
	bool has_descriptor;	      /* an array whose place or bounds are kept beside it, as in Fortran */
	const struct lp_enumerator *enumerators;
	struct lp_members *members; /* through lp_type_members() */
};

/* What BTF knows of a function. The calling convention says where these are. */
struct lp_signature {
	const struct lp_type *result;	    /* NULL for void */
	const struct lp_member *parameters; /* names and types */
	size_t parameter_count;
};

const struct lp_members *lp_type_members(const struct lp_type *type); /* none unless it is a struct */

uint64_t lp_type_size(const struct lp_type *type); /* finds a declared struct's definition */
uint64_t lp_type_alignment(const struct lp_type *type);
const struct lp_dynamic_types *lp_type_dynamic_types(const struct lp_type *type); /* slow on first use */

/* These live forever. An integer has 1, 2, 4 or 8 bytes, and a float 4 or 8. */
const struct lp_type *lp_type_integer(unsigned int size, bool is_signed);
const struct lp_type *lp_type_float(unsigned int size);
const struct lp_type *lp_type_word(void); /* 64 bits of no known type, shown in hex */
const struct lp_type *lp_type_bool(void);
const struct lp_type *lp_type_char(void);
const struct lp_type *lp_type_void(void);

const struct lp_type *lp_type_pointer_to(struct lp_arena *arena, const struct lp_type *target);
const struct lp_type *lp_type_array_of(struct lp_arena *arena, const struct lp_type *element, uint64_t count);

static inline bool lp_type_is_integer(const struct lp_type *type)
{
	return type->kind >= LP_TYPE_INTEGER && type->kind <= LP_TYPE_ENUM;
}
