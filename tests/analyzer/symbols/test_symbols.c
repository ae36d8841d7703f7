// Resolves a call in subject.c, built in several ways, and stores and loads the result.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib/gstdio.h>
#include <stdlib.h>

#include "analyzer/symbols/module.h"
#include "analyzer/symbols/symbols.h"
#include "cli/common/files.h"
#include "llvm.h"

#define BUILD_ID "0123456789abcdef"
#define IDENTIFIED " -Wl,--build-id=0x" BUILD_ID
#define STORED "ldchecker-sites.json"

typedef struct {
    LdcAddress address;
    unsigned inner_line, outer_line;
} Call;

static int enter_scratch(void **state)
{
    *state = g_dir_make_tmp("ldchecker-test-XXXXXX", NULL);
    return *state ? g_chdir(*state) : -1;
}

static int remove_scratch(void **state)
{
    ldc_remove_tree(*state);
    g_free(*state);
    return 0;
}

static char *output_of(const char *command)
{
    char *output;
    int status;
    assert_true(g_spawn_command_line_sync(command, &output, NULL, &status, NULL));
    assert_int_equal(status, 0);
    return output;
}

static void run(const char *command)
{
    g_free(output_of(command));
}

static Call build(const char *compiler)
{
    g_autofree char *source = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/subject.c", &source, NULL, NULL));
    assert_true(g_file_set_contents("subject.c", source, -1, NULL));
    g_autofree char *command = g_strconcat(compiler, " -D_GNU_SOURCE subject.c -o subject", NULL);
    run(command);
    g_autofree char *output = output_of("./subject");
    g_auto(GStrv) numbers = g_strsplit(output, " ", -1);
    return (Call){{"subject", BUILD_ID, strtoull(numbers[0], NULL, 10)},
                  (unsigned)strtoul(numbers[1], NULL, 10),
                  (unsigned)strtoul(numbers[2], NULL, 10)};
}

static void assert_frames(LdcFrames found, const Call *call)
{
    assert_int_equal(found.count, 2);
    assert_string_equal(found.frames[0].file, "subject.c");
    assert_int_equal(found.frames[0].line, call->inner_line);
    assert_string_equal(found.frames[0].function, "inlined");
    assert_string_equal(found.frames[1].file, "subject.c");
    assert_int_equal(found.frames[1].line, call->outer_line);
    assert_string_equal(found.frames[1].function, "main");
}

static void assert_resolves(const Call *call)
{
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    assert_frames(ldc_symbols_resolve(symbols, &call->address), call);
}

static void assert_unknown(const LdcAddress *address)
{
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    LdcFrames found = ldc_symbols_resolve(symbols, address);
    assert_int_equal(found.count, 1);
    assert_null(found.frames[0].file);
    assert_null(found.frames[0].function);
}

static void finds_inlined_frames_however_the_program_was_built(void **state)
{
    (void)state;
    static const char *const compilers[] = {
        "gcc -g -fPIE -pie" IDENTIFIED,    "gcc -g -no-pie" IDENTIFIED,
        "gcc -g -O2" IDENTIFIED,           "gcc -g -O2 -flto" IDENTIFIED,
        "gcc -gdwarf-4 -gz" IDENTIFIED,    LDC_CLANG " -g -O2" IDENTIFIED,
        LDC_CLANG " -gdwarf-4" IDENTIFIED,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++) {
        print_message("%s\n", compilers[i]);
        Call call = build(compilers[i]);
        assert_resolves(&call);
    }
}

static void names_the_function_without_debug_information(void **state)
{
    (void)state;
    Call call = build("gcc" IDENTIFIED);
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    LdcFrames found = ldc_symbols_resolve(symbols, &call.address);
    assert_int_equal(found.count, 1);
    assert_null(found.frames[0].file);
    assert_string_equal(found.frames[0].function, "main");
}

static void ignores_a_rebuilt_binary(void **state)
{
    (void)state;
    Call call = build("gcc -g -Wl,--build-id=0xfedcba9876543210");
    assert_unknown(&call.address);
}

static void uses_a_binary_without_build_id_only_when_told_to(void **state)
{
    (void)state;
    Call call = build("gcc -g -Wl,--build-id=none");
    call.address.build_id = "";
    assert_unknown(&call.address);
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    ldc_symbols_trust_unidentified(symbols);
    assert_frames(ldc_symbols_resolve(symbols, &call.address), &call);
}

static void follows_a_debug_link(void **state)
{
    (void)state;
    Call call = build("gcc -g" IDENTIFIED);
    run("objcopy --only-keep-debug subject subject.debug");
    run("objcopy --strip-all --add-gnu-debuglink=subject.debug subject");
    assert_resolves(&call);
    assert_int_equal(g_remove("subject.debug"), 0);
    assert_unknown(&call.address);
}

static void finds_a_debug_file_by_build_id_alone(void **state)
{
    Call call = build("gcc -g" IDENTIFIED);
    assert_int_equal(g_mkdir_with_parents(".build-id/01", 0700), 0);
    run("objcopy --only-keep-debug subject .build-id/01/23456789abcdef.debug");
    g_autoptr(LdcModule) module = ldc_module_open("gone", BUILD_ID, *state);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(LdcFrame));
    ldc_module_describe(module, call.address.offset - 1, frames);
    assert_frames((LdcFrames){&g_array_index(frames, LdcFrame, 0), frames->len}, &call);
}

static void knows_nothing_of_what_is_no_module(void **state)
{
    (void)state;
    build("gcc -g" IDENTIFIED);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    static const LdcAddress addresses[] = {
        {"missing", BUILD_ID, 1}, {"subject.c", BUILD_ID, 1},
        {"pipe", BUILD_ID, 1},    {".", BUILD_ID, 1},
        {"subject", "../x", 1},   {"", "", 1},
        {"subject", BUILD_ID, 0}, {"subject", BUILD_ID, UINT64_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        assert_unknown(&addresses[i]);
}

static void stored_sites_outlive_the_binary(void **state)
{
    (void)state;
    Call call = build("gcc -g -Wl,--build-id=none");
    call.address = (LdcAddress){"100% \"odd\"\n\xff", "", call.address.offset};
    assert_int_equal(g_rename("subject", call.address.module), 0);
    g_autoptr(LdcSymbols) recorded = ldc_symbols_new();
    ldc_symbols_trust_unidentified(recorded);
    ldc_symbols_resolve(recorded, &call.address);
    assert_true(ldc_symbols_save(recorded, ".", NULL));
    assert_int_equal(g_remove(call.address.module), 0);

    static const char *const paths[] = {".", "ust/pid/subject-1"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
        assert_true(ldc_symbols_load(symbols, paths[i], NULL));
        assert_frames(ldc_symbols_resolve(symbols, &call.address), &call);
    }
}

static void stored_sites_win_over_the_binary(void **state)
{
    (void)state;
    Call call = build("gcc -g" IDENTIFIED);
    g_autofree char *text =
        g_strdup_printf("{\"sites\": [{\"module\": \"elsewhere\", \"build_id\": \"" BUILD_ID "\","
                        "\"offset\": %zu, \"frames\": [{\"file\": \"stored.c\", \"line\": 7}]}]}",
                        (size_t)call.address.offset);
    assert_true(g_file_set_contents(STORED, text, -1, NULL));
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    assert_true(ldc_symbols_load(symbols, ".", NULL));
    LdcFrames found = ldc_symbols_resolve(symbols, &call.address);
    assert_int_equal(found.count, 1);
    assert_string_equal(found.frames[0].file, "stored.c");
    assert_int_equal(found.frames[0].line, 7);
}

#define SITE(frames) "{\"sites\":[{\"module\":\"m\",\"build_id\":\"\",\"offset\":1" frames "}]}"

static void refuses_a_damaged_file_but_not_a_missing_one(void **state)
{
    (void)state;
    g_autoptr(LdcSymbols) symbols = ldc_symbols_new();
    assert_true(ldc_symbols_load(symbols, ".", NULL));
    static const char *const texts[] = {
        "",
        "[]",
        "{\"sites\": [",
        "{\"sites\": 1}",
        "{\"sites\": [null]}",
        SITE(""),
        SITE(",\"frames\":[3]"),
        SITE(",\"frames\":[{\"line\":-1}]"),
        SITE(",\"frames\":[{\"line\":\"1\"}]"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        assert_true(g_file_set_contents(STORED, texts[i], -1, NULL));
        assert_false(ldc_symbols_load(symbols, ".", &error));
        assert_non_null(g_strrstr(error->message, "is damaged"));
    }
    assert_int_equal(g_remove(STORED), 0);
    assert_int_equal(mkfifo(STORED, 0600), 0);
    assert_false(ldc_symbols_load(symbols, ".", NULL));
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, remove_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(finds_inlined_frames_however_the_program_was_built),
        IN_SCRATCH(names_the_function_without_debug_information),
        IN_SCRATCH(ignores_a_rebuilt_binary),
        IN_SCRATCH(uses_a_binary_without_build_id_only_when_told_to),
        IN_SCRATCH(follows_a_debug_link),
        IN_SCRATCH(finds_a_debug_file_by_build_id_alone),
        IN_SCRATCH(knows_nothing_of_what_is_no_module),
        IN_SCRATCH(stored_sites_outlive_the_binary),
        IN_SCRATCH(stored_sites_win_over_the_binary),
        IN_SCRATCH(refuses_a_damaged_file_but_not_a_missing_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
