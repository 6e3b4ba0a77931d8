/* Runs a model on the rows in rows.h, on an AVR or a Cortex-M. For each it prints a line of "@",
   the answer's bytes and the cycles that it took, both in little-endian hexadecimal. */
#include <stddef.h>
#include <stdint.h>

#if defined(__AVR__)
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>

#define FLASH PROGMEM
#define READ(byte) pgm_read_byte(&(byte))

static volatile uint16_t overflows;

ISR(TIMER1_OVF_vect) { overflows++; }

static void print(const char *text) {
    for (UCSR0B = _BV(TXEN0); *text; UDR0 = *text++) loop_until_bit_is_set(UCSR0A, UDRE0);
}

static void start_clock(void) {
    TCCR1B = _BV(CS10);
    TCNT1 = 0;
    TIFR1 = TIMSK1 = _BV(TOIE1);
    overflows = 0;
    sei();
}

static uint32_t read_clock(void) {
    cli();
    const uint16_t low = TCNT1;
    const int is_pending = bit_is_set(TIFR1, TOV1) && low < 0x8000;
    return (uint32_t)(overflows + is_pending) << 16 | low;
}

/* The emulator stops at a sleep that nothing can end. */
#define STOP() sleep_mode()
#else
#include "board.h"

#define FLASH
#define READ(byte) (byte)
#define start_clock()
#define read_clock() 0
#define STOP()
#endif

#include "rows.h"

ANSWER predict(const INPUT *x);

static void print_bytes(const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at++) {
        const uint8_t byte = ((const uint8_t *)bytes)[at];
        const char text[] = {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15], 0};
        print(text);
    }
}

int main(void) {
    for (size_t row = 0; row < sizeof rows / sizeof rows[0]; row++) {
        INPUT x[sizeof rows[0] / sizeof(INPUT)];
        for (size_t at = 0; at < sizeof x; at++) ((volatile uint8_t *)x)[at] = READ(rows[row][at]);

        start_clock();
        const uint32_t idle = read_clock();
        start_clock();
        const ANSWER answer = predict(x);
        const uint32_t cycles = read_clock() - idle;

        print("@");
        print_bytes(&answer, sizeof answer);
        print(" ");
        print_bytes(&cycles, sizeof cycles);
        print("\n");
    }
    print("\n");
    STOP();
    return 0;
}
