/* The BBC micro:bit's nRF51822, a Cortex-M0. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

ENTRY(reset)

SECTIONS {
    .text : {
        LONG(ORIGIN(RAM) + LENGTH(RAM)) /* The first stack pointer. */
        LONG(reset | 1)
        *(.text* .rodata*)
    } > FLASH
    .data : { *(.data* .bss* COMMON) } > RAM
    /DISCARD/ : { *(.ARM.exidx*) }
}

ASSERT(SIZEOF(.data) == 0, "nothing here initialises RAM, and a model needs none");
