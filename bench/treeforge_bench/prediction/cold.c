/* Times one-row calls with other work between them, which empties the core's own caches. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))

/* Several times any second-level cache, and well within a third-level one. */
static volatile unsigned char other_work[4 << 20];

EXPORT void evict(void) {
    for (size_t i = 0; i < sizeof other_work; i += 64) other_work[i]++;
}

/* Wide registers that one contender leaves in use would slow the next one's SSE code. */
EXPORT void clear_registers(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroupper");
#endif
}

static int64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

/* The nanoseconds that `row`, of driver.c, takes for `n` rows, less those of reading the clock. */
EXPORT int64_t cold(void (*row)(const void *, size_t, void *, size_t), const char *rows, size_t n,
                    size_t row_bytes, void *out) {
    int64_t total = 0;
    for (size_t i = 0; i < n; i++) {
        double fresh[row_bytes / sizeof(double) + 1];
        evict();
        /* A service has just made its row, so that much is in the cache. */
        memcpy(fresh, rows + i * row_bytes, row_bytes);
        now();
        int64_t before = now(), began = now();
        row(fresh, 1, out, 0);
        total += now() - began - (began - before);
    }
    return total;
}
