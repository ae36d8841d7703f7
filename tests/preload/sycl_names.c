// The short names of SYCL's kernels.
#include "preload/opencl/sources/sycl_names.h"
#include "preload/process/lookups.h"
#include "tests/unit.h"

#include <dlfcn.h>
#include <stdlib.h>

void *lookups_find(void *handle, const char *name)
{
    return dlsym(handle, name);
}

static void names_are_short(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"_ZTSZ4mainEUlN4sycl3_V17nd_itemILi1EEEE_", "main::lambda#1"},
        {"_ZTSZ4mainEUlN4sycl3_V12idILi1EEEE0_", "main::lambda#2"},
        {"_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE0_clES2_E4peri", "peri"},
        {"_ZTSZZ4stepvENKUlRN4sycl3_V17handlerEE1_clES2_EUlvE_", "step::lambda#3"},
        {"_ZTSN4sycl3_V16detail19__pf_kernel_wrapperI5ScaleEE", "Scale"},
        {"_ZTSN6solver4GemmIfEE", "solver::Gemm"},
    };
    assert_non_null(dlopen("libstdc++.so.6", RTLD_LAZY));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *name = sycl_names_shorten(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
    assert_null(sycl_names_shorten("scale"));
    assert_null(sycl_names_shorten("_ZTS<"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_are_short)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
