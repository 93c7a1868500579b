/* MD5 (RFC 1321), which is what DWARF 5 knows a source file by. It is no protection against forgery. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LP_MD5_SIZE = 16 };

void lp_md5(const void *bytes, size_t size, uint8_t digest[LP_MD5_SIZE]);
