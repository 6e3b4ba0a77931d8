"""Flash, cycles and accuracy on microcontrollers, beside emlearn."""
