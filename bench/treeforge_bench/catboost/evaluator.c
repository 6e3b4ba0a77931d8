/* The loops of prediction/driver.c, around the evaluator that CatBoost's C API calls. Its wheel has
   that evaluator but not the API, so Python passes in the addresses of four C++ functions. */
#include <stddef.h>
#include <stdlib.h>

typedef struct {
    const void *data;
    size_t length;
} span;

/* C++ returns an object through a first argument. */
typedef void read_model(void *model, const void *file, size_t size);
typedef void create_evaluator(void **shared, int type, const void *model);
typedef void calculate(const void *self, span rows, size_t from, size_t to, span out, void *layout);

static void *evaluator[2];
static calculate *one, *many;
static size_t trees, features, scores;
static span *spans;

void start(void *const *functions, const void *file, const size_t *sizes) {
    void *model = calloc(1, 1 << 12);
    ((read_model *)functions[0])(model, file, sizes[0]);
    ((create_evaluator *)functions[1])(evaluator, 0, model);
    one = (calculate *)functions[2], many = (calculate *)functions[3];
    trees = sizes[1], features = sizes[2], scores = sizes[3];
    spans = calloc(sizes[4], sizeof(span));
}

void row(const float *rows, size_t n, double *out, size_t unused) {
    (void)unused;
    for (size_t i = 0; i < n; i++) {
        span x = {rows + i * features, features}, y = {out + i * scores, scores};
        one(evaluator[0], x, 0, trees, y, NULL);
    }
}

void batch(const float *rows, size_t n, double *out, size_t size) {
    for (size_t i = 0; i < n; i += size) {
        size_t count = n - i < size ? n - i : size;
        for (size_t k = 0; k < count; k++) spans[k] = (span){rows + (i + k) * features, features};
        span x = {spans, count}, y = {out + i * scores, count * scores};
        many(evaluator[0], x, 0, trees, y, NULL);
    }
}
