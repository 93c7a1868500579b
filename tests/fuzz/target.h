/* What each fuzz_*.c defines, for libFuzzer or for replay.c. A fault shows as a crash or a failed assertion. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
