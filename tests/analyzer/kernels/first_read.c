// Which reads come before every store of the launch.
#include "tests/analyzer/kernels/fixture.h"

static const char *first_read_of(const char *type, const char *body, LdcExtent within)
{
    g_autofree char *source = g_strdup_printf(
        "typedef struct { char tag; int value; } Padded;"
        "kernel void k(global %s *p, global int *q) { int i = get_global_id(0); %s }",
        type, body);
    return find_first_read(launch_source(source, 1 << 24, 64), 0, within);
}

static void updates_read_first(void **state)
{
    (void)state;
    assert_string_equal(first_read_of("int", "p[i] += q[i];", past(4002)),
                        "item 1000,0,0 at 4002..4004");
    assert_string_equal(first_read_of("int", "atomic_inc(p);", past(0)), "item 0,0,0 at 0..4");
    assert_string_equal(first_read_of("int", "q[i] = p[i]; p[i] = 0;", past(0)),
                        "item 0,0,0 at 0..4");
    assert_string_equal(first_read_of("int", "p[q[i]]++;", LDC_EXTENT_ANY), "item 0,0,0 at any");
    assert_string_equal(first_read_of("int", "p[q[i]]++;", past(0)), "unknown");
}

static void earlier_stores_hide_reads(void **state)
{
    (void)state;
    LdcExtent start = {0, 64};
    assert_string_equal(first_read_of("int", "p[i] = 0; p[i] += q[i];", past(0)), "none");
    assert_string_equal(first_read_of("int", "if (q[i]) p[i] = 0; q[i] = p[i];", start), "none");
    assert_string_equal(first_read_of("int", "p[i] = 1; barrier(2); q[i] = p[i ^ 1];", start),
                        "none");
    assert_string_equal(first_read_of("int", "p[q[i]] = 1; q[i] = p[i];", start), "none");
    assert_string_equal(first_read_of("int", "atomic_xchg(p, 0);", start), "none");
    assert_string_equal(first_read_of("int", "if (i == 99999) *p = 0; atomic_inc(p);", start),
                        "unknown");
}

static void uncertain_reads_are_no_witness(void **state)
{
    (void)state;
    assert_string_equal(first_read_of("int", "if (q[i]) p[i]++;", past(0)), "unknown");
    assert_string_equal(first_read_of("int", "*(global int *global *)q = p; p[i]++;", past(0)),
                        "unknown");
}

static void the_extent_is_cut_to_unwritten_bytes(void **state)
{
    (void)state;
    assert_string_equal(first_read_of("int4", "p[i].x = 1; vstore4(p[i], i, q);", past(0)),
                        "item 0,0,0 at 4..16");
}

static void padding_is_not_read(void **state)
{
    (void)state;
    const char *copy = "((global Padded *)q)[i] = p[i];";
    const char *staged = "Padded own = p[i]; own.tag++; ((global Padded *)q)[i] = own;";
    assert_string_equal(first_read_of("Padded", copy, (LdcExtent){1, 4}), "none");
    assert_string_equal(first_read_of("Padded", staged, (LdcExtent){1, 4}), "none");
    assert_string_equal(first_read_of("Padded", copy, past(1)), "item 0,0,0 at 4..8");
}

// The body reads the first 16 bytes of `p`.
static const char *last_lane_of(const char *body, LdcExtent within)
{
    g_autofree char *source =
        g_strdup_printf("kernel void k(global float *p, global float *q, int n) {"
                        "  global float4 *vectors = (global float4 *)p; global uint *words = "
                        "(global uint *)p; %s }",
                        body);
    Launch *launch = launch_source(source, 1, 1);
    set_int(launch, 2, 3);
    assert_non_null(strstr(footprint(launch, 0), "..16"));
    return find_first_read(launch, 0, within);
}

static void assert_last_lane(const char *const *bodies, size_t count, const char *expected)
{
    for (size_t i = 0; i < count; i++) {
        const char *found = last_lane_of(bodies[i], past(12));
        if (!g_str_equal(found, expected))
            fail_msg("%s: %s", bodies[i], found);
        if (!g_str_has_prefix(last_lane_of(bodies[i], past(0)), "item"))
            fail_msg("%s: no read of memory that is all unwritten", bodies[i]);
    }
}

static void unused_lanes_are_not_read(void **state)
{
    (void)state;
    const char *const bodies[] = {
        "float4 v = vload4(0, p); *q = v.x + v.y + v.z;",
        "vstore3(vload4(0, p).zyx, 0, q);",
        "*q = vload8(0, (global ushort *)p).s5;",
        "*q = vload16(0, (global uchar *)p).lo.hi.w;",
        "*q = vload_half8(0, (global half *)p).s5;",
        "*q = vloada_half8(0, (global half *)p).even.z;",
        "*q = (2 * sqrt(*vectors) + 1).z;",
        "*q = convert_int4_sat(mad(vload4(0, p), 2.f, 1.f)).y;",
        "*q = as_ulong2(vload4(0, p)).x;",
        "*q = (uint)vload2(0, (global ulong *)p).y;",
        "*q = vload2(0, (global ulong *)p).y & 0xffffffff;",
        "vstore4(shuffle(vload4(0, p), (uint4)(2, 1, 0, 4)), 0, q);",
        "vstore2(shuffle2((float4)1, *vectors, (uint2)(3, 6)), 0, q);",
        "float4 v = vload4(0, p); v.w = 1; vstore4(v, 0, q);",
        "vstore4(cross(*vectors, (float4)n), 0, q);",
        "float4 s = 0; for (int j = 0; j < n; j++) s += vload4(0, p); *q = length(s.xyz);",
        "union { float4 v; float s[4]; } u; u.v = vload4(0, p); *q = u.s[1];",
        "local float4 t[8]; t[n] = vload4(0, p); barrier(1); *q = t[7 - n].x;",
        "local float t[32]; vstore4(vload4(0, p), n, t); barrier(1); *q = t[4 * n + 2];",
        "float4 c; *q = sincos(vload4(0, p), &c).x;",
        "float4 c; sincos(vload4(0, p), &c); *q = c.y;",
        "int4 e; *q = frexp(vload4(0, p), &e).x + e.z;",
        "float t[4]; vstore4(vload4(0, p), 0, t); *q = t[2];",
    };
    assert_last_lane(bodies, G_N_ELEMENTS(bodies), "none");
}

static void lanes_that_may_go_unused_are_no_witness(void **state)
{
    (void)state;
    const char *const bodies[] = {
        "float4 v = vload4(0, p); float w = v.w; q[0] = v.x; if (n > 3) q[1] = w;",
        "float4 v = vload4(0, p); if (n > 0) q[0] = v.x; if (n > 3) q[1] = v.w;",
        "vstore4(select((float4)0, vload4(0, p), (int4)(0, 1, 2, 3) < n), 0, q);",
        "vstore4((int4)(0, 1, 2, 3) < n ? vload4(0, p) : (float4)0, 0, q);",
        "vstore4(shuffle(vload4(0, p), (uint4)(n - 1)), 0, q);",
        "*q = dot(vload4(0, p), (float4)(.3f, .6f, .1f, 0));",
        "float t[4]; vstore4(vload4(0, p), 0, t); *q = t[n - 1];",
        "float4 v = vload4(0, p); for (int j = 0; j < n; j++) q[j] = ((float *)&v)[j];",
        "float4 v = vload4(0, p); for (int j = 0; j < n; j++) *q += v[j];",
        "float4 v = vload4(0, p); *q = v.x; if (q[1] > 0) q[2] = v.w;",
        "float4 v = vload4(0, p); float w = v.x; if (n > 3) w = v.w; if (n > 0) *q = w;",
        "float4 v = vload4(0, p); if (n > 0) v.x = v.w; if (n > 3) q[1] = v.x; *q = v.y;",
        "while (n--) { float4 v = vload4(0, p - n); *q += v.x; if (n == 2) q[1] = v.w; }",
        "float4 v = vload4(0, p); v[n] = 0; vstore4(v, 0, q);",
        "float t[4]; vstore4(vload4(0, p), 0, t); t[n] = 0; *q = t[0] + t[3];",
        "local float t[4]; vstore4(vload4(0, p), 0, t); for (int j = 0; j < n; j++) *q += t[j];",
        "vstore4(vload4(0, words) & (uint4)(-1, -1, -1, n - 3), 0, (global uint *)q);",
    };
    assert_last_lane(bodies, G_N_ELEMENTS(bodies), "unknown");
}

static void used_lanes_are_read(void **state)
{
    (void)state;
    const char *const bodies[] = {
        "float4 v = vload4(0, p); *q = v.x + v.w;",
        "vstore4(vload4(0, p), 0, q);",
        "*q = dot(vload4(0, p), (float4)n);",
        "*q = normalize(*vectors).x;",
        "*q = shuffle(vload4(0, p), (uint2)(7, 0)).x;",
        "*q = vload2(0, (global ulong *)p).y >> 32;",
        "if (vload4(0, p).w > 0) *q = 1;",
        "*q = q[vload4(0, words).w];",
        "float4 v = vload4(0, p); if (q[1] > 0) q[2] = 1; *q = v.w;",
        "float4 s = 0; for (int j = 0; j < n; j++) s += vload4(0, p); *q = s.w;",
        "float4 v = vload4(0, p); if (n > 0) *q = v.x + v.y + v.z + v.w;",
        "float4 v = vload4(0, p); *q = v.x; if (n > 2) q[1] = v.w;",
        "float4 v = *vectors; if (n > 3) return; vstore4(v, 0, q);",
        "float4 v = vload4(0, p); float s = 0; for (int j = 4; j--;) s += v[j]; if (n) *q = s;",
        "float4 v = vload4(0, p); float w = v.x; if (n > 0) w = v.w; if (n > 1) *q = w;",
        "float4 s = 0; for (int j = 0; j < n; j++) s += vload4(0, p - j); if (n) vstore4(s, 0, q);",
        "float4 v = vload4(0, p); vstore4(v > 0 ? v : 0, 0, q);",
        "vstore4(select((float4)0, vload4(0, p), (int4)(0, 1, 2, 3) <= n), 0, q);",
        "vstore4((int4)(0, 1, 2, 3) <= n ? vload4(0, p) : (float4)0, 0, q);",
        "vstore4(shuffle(vload4(0, p), (uint4)n), 0, q);",
        "vstore4(vload4(0, words) & vload4(1, (global uint *)q), 0, (global uint *)q);",
        "float t[4]; vstore4(vload4(0, p), 0, t); *q = t[n & 1] + t[3];",
        "float4 v = vload4(0, p); float t[4] = {v.x, v.y, v.z, v.w}; *q = t[n];",
        "local float4 t[8]; t[n] = vload4(0, p); barrier(1); if (n > 3) *q = t[7 - n].w;",
        "local float t[4]; vstore4(vload4(0, p), 0, t); for (int j = 0; j <= n; j++) *q += t[j];",
        "float4 c; sincos(vload4(0, p), &c); *q = c.w;",
        "sincos(vload4(0, p), (global float4 *)q);",
    };
    assert_last_lane(bodies, G_N_ELEMENTS(bodies), "item 0,0,0 at 12..16");
}

static void the_work_item_that_uses_a_lane_is_found(void **state)
{
    (void)state;
    const char *body = "int4 s = 0; for (int j = 0; j < 8; j++) s += vload4(j, p);"
                       "if (i == 77) vstore4(s, 0, q);";
    assert_string_equal(first_read_of("int", body, past(124)), "item 77,0,0 at 124..128");
    body = "int4 v = vload4(i, p); if (i < 5000) q[i] = v.x + v.w;";
    assert_string_equal(first_read_of("int", body, (LdcExtent){79996, 80000}),
                        "item 4999,0,0 at 79996..80000");
    assert_string_equal(first_read_of("int", body, (LdcExtent){80012, 80016}), "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_read_first),
        cmocka_unit_test(earlier_stores_hide_reads),
        cmocka_unit_test(uncertain_reads_are_no_witness),
        cmocka_unit_test(the_extent_is_cut_to_unwritten_bytes),
        cmocka_unit_test(padding_is_not_read),
        cmocka_unit_test(unused_lanes_are_not_read),
        cmocka_unit_test(lanes_that_may_go_unused_are_no_witness),
        cmocka_unit_test(used_lanes_are_read),
        cmocka_unit_test(the_work_item_that_uses_a_lane_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
