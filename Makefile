# Shortcuts for Debian 12 and later. The build itself is CMake's.
BUILD ?= build
CMAKE_OPTIONS ?=
CTEST_OPTIONS ?=
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test package portable portable-small packages clean

all: packages
	cmake -S . -B $(BUILD) $(CMAKE_OPTIONS)
	cmake --build $(BUILD) --parallel $(JOBS)

demo: all
	$(CC) -g docs/examples/scale.c -o $(BUILD)/scale -lOpenCL
	rm -rf $(BUILD)/demo-trace
	$(BUILD)/bin/ldchecker run -o $(BUILD)/demo-trace -- $(BUILD)/scale
	$(BUILD)/bin/ldchecker show $(BUILD)/demo-trace

test: override CMAKE_OPTIONS += -DLDCHECKER_TESTS=ON
test: all
	@.ci/install-packages "$$(cat $(BUILD)/tests/packages.txt)"
	@: >$(BUILD)/skipped.txt
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_OPTIONS); \
	status=$$?; echo "Skipped tests: $$(wc -l <$(BUILD)/skipped.txt)"; cat $(BUILD)/skipped.txt; exit $$status

package: all
	@.ci/install-packages debhelper
	packaging/deb $(BUILD) $(BUILD)

portable portable-small: all
	@.ci/install-packages patchelf
	rm -rf $(BUILD)/ldchecker-$@
	packaging/portable $(BUILD) $(BUILD)/ldchecker-$@ $(if $(findstring small,$@),--small)
	tar -czf $(BUILD)/ldchecker-$@.tar.gz -C $(BUILD) --owner=0 --group=0 ldchecker-$@

packages:
	@.ci/install-packages

clean:
	rm -rf $(BUILD)
