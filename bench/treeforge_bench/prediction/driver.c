/* The loops that are timed. adapter.h defines `input`, `result`, N_FEATURES, WIDTH (results for
   each row) and predict_row, and also predict_rows if it defines HAS_BATCH. The model itself is
   another object file, so nothing is inlined into these loops. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "adapter.h"

#define EXPORT __attribute__((visibility("default")))

EXPORT const size_t input_size = sizeof(input), result_size = sizeof(result), width = WIDTH;

EXPORT void row(const input *rows, size_t n, result *out, size_t unused) {
    (void)unused;
    for (size_t i = 0; i < n; i++) predict_row(rows + i * N_FEATURES, out + i * WIDTH);
}

/* `zero` is 0, but only at run time: each row's address waits for the last row's result. */
EXPORT void latency(const input *rows, size_t n, result *out, size_t zero) {
    unsigned char last = 0;
    for (size_t i = 0; i < n; i++) {
        predict_row(rows + i * N_FEATURES + (last & zero), out + i * WIDTH);
        memcpy(&last, out + i * WIDTH, 1);
    }
}

EXPORT void batch(const input *rows, size_t n, result *out, size_t size) {
#ifdef HAS_BATCH
    for (size_t i = 0; i < n; i += size)
        predict_rows(rows + i * N_FEATURES, n - i < size ? n - i : size, out + i * WIDTH);
#else
    row(rows, n, out, size);
#endif
}
