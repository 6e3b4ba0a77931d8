/* Prices houses, one at a time and as a batch. */
#include <math.h>
#include <stdio.h>

#include "houses.h"

int main(void) {
    /* Area, rooms, age, distance, district, garden. A category is its code; NAN is missing. */
    const houses_input rows[2 * HOUSES_N_FEATURES] = {
        80,  3, 10,  2,  0, 0,
        150, 5, NAN, 12, 1, 1,
    };
    houses_output prices[2];

    printf("one: %.0f\n", houses_predict(rows));
    houses_predict_batch(rows, 2, prices);
    printf("batch: %.0f %.0f\n", prices[0], prices[1]);
    return 0;
}
