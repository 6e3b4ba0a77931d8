TREEFORGE ?= treeforge
CFLAGS ?= -std=c99 -O2 -Wall -Wextra -pedantic

price: main.c houses.c
	$(CC) $(CFLAGS) -o $@ main.c houses.c

# This writes houses.h too.
houses.c: houses.json
	$(TREEFORGE) compile $< --name houses -o $@
	touch $@

houses.json: ../../data/houses.csv
	$(TREEFORGE) train $< --target price -o $@

clean:
	rm -f price houses.c houses.h houses.json

.PHONY: clean
