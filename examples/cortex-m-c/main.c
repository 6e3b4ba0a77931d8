/* Tells a penguin's species on a bare Cortex-M0. `make run` runs it in QEMU. */
#include "board.h"
#include "penguins.h"

/* Bill length and depth in tenths of a millimetre, since their scale is 10, and flipper length. */
static const penguins_input birds[][PENGUINS_N_FEATURES] = {
    {391, 187, 181},
    {500, 195, 196},
    {461, 132, 211},
};

int main(void) {
    if (penguins_self_test() != 0) return 1;
    print("self-test passed\n");
    for (size_t bird = 0; bird < sizeof birds / sizeof birds[0]; bird++) {
        print(penguins_class_name((size_t)penguins_predict(birds[bird])));
        print("\n");
    }
    return 0;
}
