TREEFORGE ?= treeforge

penguins.h: penguins.json
	$(TREEFORGE) compile $< --self-test -o $@
	touch $@

penguins.json: ../../data/penguins.csv
	$(TREEFORGE) train $< --target species --max-bytes 128 --input i16 --scale 10 -o $@ \
		--features bill_length_mm,bill_depth_mm,flipper_length_mm

clean:
	rm -f penguins.h penguins.json

.PHONY: clean
