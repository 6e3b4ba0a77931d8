/* Reads rows of doubles from rows.bin, and writes to argv[1] what main.rs writes. */
#include <stdio.h>
#include <stdlib.h>

#include "m.h"

static void put(double x, FILE *out) { fwrite(&x, sizeof x, 1, out); }

int main(int argc, char **argv) {
    (void)argc;
    FILE *in = fopen("rows.bin", "rb"), *out = fopen(argv[1], "wb");
    m_input *rows = malloc(sizeof *rows * N_ROWS * M_N_FEATURES);
    double x;
    for (size_t i = 0; fread(&x, sizeof x, 1, in); i++) rows[i] = (m_input)x;

    __typeof__(m_predict(rows)) *batch = malloc(sizeof *batch * N_ROWS);
    m_predict_batch(rows, N_ROWS, batch);
#ifdef M_N_CLASSES
    m_output *shares = malloc(sizeof *shares * N_ROWS * M_N_CLASSES), own[M_N_CLASSES];
    m_predict_proba_batch(rows, N_ROWS, shares);
#endif
    for (int batched = 0; batched < 2; batched++) {
        for (size_t i = 0; i < N_ROWS; i++) {
            put(batched ? batch[i] : m_predict(rows + i * M_N_FEATURES), out);
#ifdef M_N_CLASSES
            m_predict_proba(rows + i * M_N_FEATURES, own);
            for (int k = 0; k < M_N_CLASSES; k++)
                put(batched ? shares[i * M_N_CLASSES + k] : own[k], out);
#endif
        }
    }
    return fclose(out);
}
