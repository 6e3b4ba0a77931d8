TREEFORGE ?= treeforge
CC = arm-none-eabi-gcc
CFLAGS ?= -std=c99 -Os -Wall -Wextra -pedantic
TARGET = -mcpu=cortex-m0 -mthumb -ffunction-sections -fdata-sections

# No library is linked: neither libc nor libgcc's floating point.
firmware.elf: main.c board.c penguins.c link.ld
	$(CC) $(TARGET) $(CFLAGS) -nostdlib -Wl,--gc-sections -T link.ld -o $@ $(filter %.c,$^)

run: firmware.elf
	qemu-system-arm -machine microbit -nographic -semihosting -kernel $<

# This writes penguins.h too.
penguins.c: penguins.json
	$(TREEFORGE) compile $< --self-test -o $@
	touch $@

penguins.json: ../../data/penguins.csv
	$(TREEFORGE) train $< --target species --max-bytes 128 --input i16 --scale 10 -o $@ \
		--features bill_length_mm,bill_depth_mm,flipper_length_mm

clean:
	rm -f firmware.elf penguins.c penguins.h penguins.json

.PHONY: run clean
