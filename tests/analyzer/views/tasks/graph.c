// Work and span of scripted runs, whose times are exact.
#include "analyzer/views/tasks/graph.h"
#include "analyzer/apis/openmp/functions.h"
#include "analyzer/views/view.h"
#include "tests/analyzer/rules/script.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { IN = 1, INOUT = 3, MUTEXINOUTSET, INOUTSET = 7, ALL_MEMORY = 34 };
enum { COMPLETE = 1, SWITCH = 7, TASKWAIT_COMPLETE, BARRIER = 3, TASKWAIT = 5, TASKGROUP };
enum { LAST_BARRIER = 9 };
enum { EXPLICIT = 4, WAIT = 0x10, UNDEFERRED = 0x08000000, DYNAMIC = 11, CHUNK = 3 };
enum { INITIAL = 1, FIRST, SECOND, TASK = 10 }; // numbers of tasks

static Script script;
static void *view;
static LdcOutput output;
static char *text;
static size_t size;
static json_object *report;

// An event takes no time.
static void tell(LdcOpenmpEvent event, const uint64_t *words, size_t count)
{
    static const LdcFunctionParameter none[] = {{0}};
    static LdcFunction functions[LDC_OPENMP_sync_end + 1];
    functions[event] =
        (LdcFunction){.api = &ldc_openmp_api, .name = "event", .parameters = none, .number = event};
    LdcRecord *record = script_call(LDC_RECORD_CALL, 1);
    record->function = &functions[event];
    record->as.call.name = "event";
    record->as.call.arguments = script_words(record, words, count);
    script.time--;
    script_feed(&script, record);
}

#define TELL(event, ...) \
    tell(LDC_OPENMP_##event, (uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((uint64_t[]){__VA_ARGS__})))

// Leaves the first of two threads in its implicit task.
static void begin(void)
{
    script_open(&script);
    ldc_output_init(&output, open_memstream(&text, &size));
    view = ldc_tasks_view.open(script.model, &(LdcViewOptions){.format = "json"}, &output, NULL);
    TELL(implicit_task_begin, INITIAL, 0, 1, 1, 1);
    script.time += 5000;
    TELL(parallel_begin, 1, INITIAL, 2, 0);
    TELL(implicit_task_begin, FIRST, 1, 2, 0, 2);
}

static uint64_t figure(const char *name)
{
    return json_object_get_uint64(json_object_object_get(report, name));
}

static void end(uint64_t work, uint64_t span)
{
    TELL(thread_end, 0);
    ldc_tasks_view.finish(view, ldc_model_finish(script.model));
    ldc_tasks_view.free(view);
    script_close(&script);
    fclose(output.stream);
    ldc_output_clear(&output);
    json_object_put(report);
    report = json_tokener_parse(text);
    free(text);
    assert_int_equal(figure("work_ns"), work);
    assert_int_equal(figure("span_ns"), span);
}

static void run(uint64_t task, uint64_t from, int64_t time)
{
    TELL(task_schedule, from, SWITCH, task);
    script.time += time;
    TELL(task_schedule, task, COMPLETE, from);
}

static void work(int64_t time)
{
    script.time += time;
    TELL(sync_begin, BARRIER, FIRST);
}

// A child of 10 makes a grandchild of 100; after the wait come 1000.
static void wait_for_family(uint64_t kind)
{
    begin();
    if (kind == TASKGROUP)
        TELL(sync_begin, kind, FIRST);
    TELL(task_create, TASK, FIRST, EXPLICIT);
    if (kind == TASKGROUP)
        TELL(sync_wait, kind, FIRST);
    else
        TELL(sync_begin, kind, FIRST);
    script.time += 7777;
    TELL(task_schedule, FIRST, SWITCH, TASK);
    script.time += 3;
    TELL(task_create, TASK + 1, TASK, EXPLICIT);
    script.time += 7;
    TELL(task_schedule, TASK, COMPLETE, FIRST);
    run(TASK + 1, FIRST, 100);
    TELL(sync_end, kind, FIRST);
    work(1000);
}

static void only_taskwait_passes_over_grandchildren(void **state)
{
    (void)state;
    wait_for_family(TASKWAIT);
    end(1110, 1010);
    wait_for_family(TASKGROUP);
    end(1110, 1103);
    wait_for_family(BARRIER);
    end(1110, 1103);
    assert_int_equal(figure("serial_ns"), 5000);
}

static void taskwait_with_depend_follows_only_what_it_names(void **state)
{
    (void)state;
    begin();
    TELL(task_create, TASK, FIRST, EXPLICIT);
    TELL(task_depend, TASK, INOUT, 8);
    TELL(task_create, TASK + 1, FIRST, EXPLICIT);
    TELL(task_create, TASK + 2, FIRST, WAIT | UNDEFERRED);
    TELL(task_depend, TASK + 2, IN, 8);
    run(TASK, FIRST, 10);
    run(TASK + 1, FIRST, 100);
    script.time += 7777;
    TELL(task_schedule, TASK + 2, TASKWAIT_COMPLETE, 0);
    work(1000);
    end(1110, 1010);
    assert_int_equal(figure("tasks"), 2);
    assert_int_equal(figure("dependences"), 0);
}

static void an_untied_task_is_one_chain_over_two_threads(void **state)
{
    (void)state;
    begin();
    TELL(task_create, TASK, FIRST, EXPLICIT);
    TELL(task_create, TASK + 1, FIRST, EXPLICIT);
    work(0);
    TELL(task_schedule, FIRST, SWITCH, TASK);
    script.time += 10;
    TELL(task_schedule, TASK, SWITCH, FIRST);
    script.time += 7777;
    script.thread = 1;
    TELL(implicit_task_begin, SECOND, 1, 2, 1, 2);
    TELL(sync_begin, BARRIER, SECOND);
    run(TASK, SECOND, 100);
    end(110, 110);
    assert_int_equal(figure("unfinished_tasks"), 1);
}

static void chunks_are_parallel_and_give_the_imbalance(void **state)
{
    (void)state;
    begin();
    TELL(work_begin, DYNAMIC, FIRST, 1, 4);
    for (uint64_t chunk = 0; chunk < 3; chunk++) {
        TELL(dispatch, CHUNK, FIRST, chunk, 1);
        script.time += 100;
    }
    TELL(work_end, DYNAMIC, FIRST);
    work(0);
    script.thread = 1;
    TELL(implicit_task_begin, SECOND, 1, 2, 1, 2);
    TELL(work_begin, DYNAMIC, SECOND, 1, 4);
    TELL(dispatch, CHUNK, SECOND, 3, 1);
    script.time += 100;
    TELL(work_end, DYNAMIC, SECOND);
    end(400, 100);
    json_object *loop = json_object_array_get_idx(json_object_object_get(report, "loops"), 0);
    assert_string_equal(json_object_get_string(json_object_object_get(loop, "imbalance")), "1.500");
    assert_int_equal(json_object_get_int(json_object_object_get(loop, "chunks")), 4);
}

static void a_thread_with_no_iterations_has_no_chunk(void **state)
{
    (void)state;
    begin();
    TELL(work_begin, DYNAMIC, FIRST, 1, 1);
    TELL(dispatch, CHUNK, FIRST, 1, 0);
    TELL(work_end, DYNAMIC, FIRST);
    script.thread = 1;
    TELL(implicit_task_begin, SECOND, 1, 2, 1, 2);
    TELL(work_begin, DYNAMIC, SECOND, 1, 1);
    TELL(dispatch, CHUNK, SECOND, 0, 1);
    TELL(work_end, DYNAMIC, SECOND);
    end(0, 0);
    json_object *loop = json_object_array_get_idx(json_object_object_get(report, "loops"), 0);
    assert_int_equal(json_object_get_int(json_object_object_get(loop, "chunks")), 1);
}

static void a_cancelled_thread_may_pass_over_a_barrier(void **state)
{
    (void)state;
    begin();
    TELL(sync_begin, LAST_BARRIER, FIRST);
    script.thread = 1;
    TELL(implicit_task_begin, SECOND, 1, 2, 1, 2);
    script.time += 10;
    TELL(sync_begin, BARRIER, SECOND);
    TELL(sync_end, BARRIER, SECOND);
    script.time += 100;
    TELL(sync_begin, LAST_BARRIER, SECOND);
    script.thread = 0;
    TELL(sync_end, LAST_BARRIER, FIRST);
    TELL(implicit_task_end, FIRST);
    TELL(parallel_end, 1, INITIAL);
    TELL(parallel_begin, 2, INITIAL, 1, 0);
    TELL(implicit_task_begin, TASK, 2, 1, 0, 2);
    script.time += 1000;
    end(1110, 1110);
}

static void time_across_lost_events_is_not_work(void **state)
{
    (void)state;
    begin();
    script.time += 10;
    TELL(task_create, TASK, FIRST, EXPLICIT);
    TELL(task_depend, TASK, IN, 8); // the last call before a loss is not taken
    script.seq[0] += 3;
    work(7777);
    end(10, 10);
    assert_int_equal(figure("lost_events"), 3);
}

static void large_sets_are_counted_pair_by_pair(void **state)
{
    (void)state;
    enum { SET = 200 };
    begin();
    for (uint64_t i = 0; i < UINT64_C(2) * SET; i++) {
        TELL(task_create, TASK + i, FIRST, EXPLICIT);
        TELL(task_depend, TASK + i, i < SET ? INOUTSET : IN, 8);
        run(TASK + i, FIRST, (int64_t)(i % SET + 1));
    }
    end((uint64_t)SET * (SET + 1), UINT64_C(2) * SET);
    assert_int_equal(figure("dependences"), SET * SET);
}

enum { TASKS = 24, VARIABLES = 3 };

// As the specification says it, of any two tasks. A type of 0 is no clause.
static bool conflict(const uint64_t *earlier, const uint64_t *later)
{
    bool earlier_has_any = false, later_has_any = false;
    for (size_t i = 0; i < VARIABLES; i++) {
        if (earlier[i] && later[i] && (earlier[i] != later[i] || later[i] == INOUT))
            return true;
        earlier_has_any |= earlier[i] != 0;
        later_has_any |= later[i] != 0;
    }
    return earlier_has_any && later_has_any && (earlier[0] == ALL_MEMORY || later[0] == ALL_MEMORY);
}

static void random_dependences_give_the_span_of_all_conflicts(void **state)
{
    (void)state;
    static const uint64_t choices[] = {0, 0, 0, IN, IN, INOUT, MUTEXINOUTSET, INOUTSET, ALL_MEMORY};
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 100; round++) {
        uint64_t types[TASKS][VARIABLES], ends[TASKS] = {0}, total = 0, span = 0;
        begin();
        for (size_t task = 0; task < TASKS; task++) {
            TELL(task_create, TASK + task, FIRST, EXPLICIT);
            for (size_t i = 0; i < VARIABLES; i++) {
                types[task][i] = choices[g_rand_int_range(random, 0, i ? 8 : 9)];
                if (types[task][i])
                    TELL(task_depend, TASK + task, types[task][i], 8 + i);
            }
            for (size_t earlier = 0; earlier < task; earlier++) {
                if (conflict(types[earlier], types[task]))
                    ends[task] = MAX(ends[task], ends[earlier]);
            }
            int64_t time = g_rand_int_range(random, 1, 1000);
            run(TASK + task, FIRST, time);
            ends[task] += (uint64_t)time;
            total += (uint64_t)time;
            span = MAX(span, ends[task]);
        }
        end(total, span);
    }
}

static void a_cycle_is_told(void **state)
{
    (void)state;
    LdcWorkGraph graph;
    ldc_work_graph_init(&graph);
    for (guint node = 0; node < 3; node++)
        ldc_work_graph_add(&graph, &(LdcWorkNode){.kind = LDC_WORK_TASK});
    g_autoptr(GPtrArray) caveats = g_ptr_array_new_with_free_func(g_free);
    for (guint node = 0; node < 3; node++) {
        ldc_work_graph_join(&graph, node, (node + 1) % 3, LDC_EDGE_DEPENDENCE);
        ldc_task_graph_add_caveats(&(LdcTaskGraph){.work = &graph}, caveats);
        assert_int_equal(caveats->len, node == 2);
    }
    assert_non_null(strstr(caveats->pdata[0], "has a cycle"));
    ldc_work_graph_clear(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_taskwait_passes_over_grandchildren),
        cmocka_unit_test(taskwait_with_depend_follows_only_what_it_names),
        cmocka_unit_test(an_untied_task_is_one_chain_over_two_threads),
        cmocka_unit_test(chunks_are_parallel_and_give_the_imbalance),
        cmocka_unit_test(a_thread_with_no_iterations_has_no_chunk),
        cmocka_unit_test(a_cancelled_thread_may_pass_over_a_barrier),
        cmocka_unit_test(time_across_lost_events_is_not_work),
        cmocka_unit_test(a_cycle_is_told),
        cmocka_unit_test(large_sets_are_counted_pair_by_pair),
        cmocka_unit_test(random_dependences_give_the_span_of_all_conflicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
