# make, and then make install PREFIX=/usr/local
PREFIX ?= /usr/local
CARGO ?= cargo
BUILT ?= $(or $(CARGO_TARGET_DIR),../../target)/release
SHARED := libcellrt.$(if $(filter Darwin,$(shell uname)),dylib,so)
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../../Cargo.toml)

.PHONY: build install
build:
	$(CARGO) build --release --locked $(CARGOFLAGS)

# It builds nothing, so that it can run as root.
install:
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	install -m 644 include/cellrt.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 "$(BUILT)/libcellrt.a" "$(BUILT)/$(SHARED)" "$(DESTDIR)$(PREFIX)/lib"
	sed 's|@VERSION@|$(VERSION)|' cellrt.pc.in >"$(DESTDIR)$(PREFIX)/lib/pkgconfig/cellrt.pc"
