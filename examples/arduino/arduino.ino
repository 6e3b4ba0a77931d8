// Tells a penguin's species on an Arduino Uno, with no floating point and no RAM for the model.
// Run `make` here first, to write penguins.h.
#include "penguins.h"

void report(int16_t bill_length_tenths_mm, int16_t bill_depth_tenths_mm, int16_t flipper_length_mm) {
  // Each input is its feature times its scale: PENGUINS_SCALE_BILL_LENGTH_MM is 10.
  penguins_input x[PENGUINS_N_FEATURES];
  x[PENGUINS_FEATURE_BILL_LENGTH_MM] = bill_length_tenths_mm;
  x[PENGUINS_FEATURE_BILL_DEPTH_MM] = bill_depth_tenths_mm;
  x[PENGUINS_FEATURE_FLIPPER_LENGTH_MM] = flipper_length_mm;

  const int species = penguins_predict(x);
#if defined(__AVR__)
  Serial.println((const __FlashStringHelper *)penguins_class_name_P(species));
#else
  Serial.println(penguins_class_name(species));
#endif
}

void setup() {
  Serial.begin(115200);
  Serial.println(penguins_self_test() == 0 ? F("self-test passed") : F("self-test FAILED"));
  report(391, 187, 181);
  report(500, 195, 196);
  report(461, 132, 211);
}

void loop() {}
