#include "board.h"

#include <stdint.h>

/* Arm's semihosting operations, and its reasons for stopping. */
enum { WRITE_TEXT = 0x04, EXIT = 0x18, FAILED = 0x20023, FINISHED = 0x20026 };

static void ask_host(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text) { ask_host(WRITE_TEXT, (uintptr_t)text); }

void reset(void) { ask_host(EXIT, main() == 0 ? FINISHED : FAILED); }
