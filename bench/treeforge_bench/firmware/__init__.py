"""Flash, cycles and accuracy on microcontrollers, beside emlearn, LightGBM and hessboost."""
