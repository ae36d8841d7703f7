// Correct programs that do what a preloaded library can easily disturb. In the faulty form, each
// ends with a launch that writes a read-only buffer, which shows that the recording went on.
#include "scenes.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define TWICE "kernel void k(global int *v) { v[I] *= 2; }"

static cl_kernel shared_kernel;

static void last_launch(void)
{
    cl_mem values = keep(new_buffer(faulty ? CL_MEM_READ_ONLY : 0, BYTES, host));
    launch(queue, kernel_on(TWICE, values, NULL), 0, ITEMS);
}

static void *join(pthread_t thread)
{
    void *result;
    MUST(pthread_join(thread, &result));
    return result;
}

static pthread_t start(void *(*work)(void *), void *data)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, work, data));
    return thread;
}

// None of these calls is a cancellation point. They fill several sub-buffers.
static void *work_while_cancelled(void *is_done)
{
    pthread_cancel(pthread_self());
    for (int i = 0; i < 60000; i++) {
        cl_mem memory = new_buffer(0, BYTES, NULL);
        MUST(clSetKernelArg(shared_kernel, 0, sizeof memory, &memory));
        clGetMemObjectInfo(memory, i % 9999 ? CL_MEM_SIZE : 0, 0, NULL, &(size_t){0});
        MUST(clReleaseMemObject(memory));
    }
    *(bool *)is_done = true;
    pthread_testcancel();
    return NULL;
}

static void cancelled_between_calls(void)
{
    bool is_done = false;
    shared_kernel = kernel_on(TWICE, NULL, NULL);
    MUST(join(start(work_while_cancelled, &is_done)) != PTHREAD_CANCELED || !is_done);
    last_launch();
}

static void release(void *memory)
{
    MUST(clReleaseMemObject(memory));
}

// libslow's fill sleeps, and that is a cancellation point.
static void *fill_while_cancelled(void *unused)
{
    cl_mem memory = new_buffer(0, BYTES, NULL);
    pthread_cleanup_push(release, memory);
    pthread_cancel(pthread_self());
    clEnqueueFillBuffer(other, memory, host, sizeof *host, 0, BYTES, 0, NULL, NULL);
    pthread_cleanup_pop(true);
    return unused;
}

static void cancelled_in_the_driver(void)
{
    MUST(join(start(fill_while_cancelled, NULL)) != PTHREAD_CANCELED);
    last_launch();
}

static void check_errno(int line)
{
    must(errno != EDOM, line);
}

// PoCL leaves errno alone in these calls.
static void keeps_errno(void)
{
    cl_kernel kernel = kernel_on(TWICE, zeros(), NULL);
    for (int i = 0; i < 100000; i++) {
        errno = EDOM;
        clRetainKernel(kernel);
        check_errno(__LINE__);
        clReleaseKernel(kernel);
        check_errno(__LINE__);
    }
    clGetKernelInfo(kernel, 0, 0, NULL, NULL);
    check_errno(__LINE__);
    last_launch();
}

static void *use_own_queue(void *kernel)
{
    cl_command_queue own = new_queue(0);
    cl_mem memory = new_buffer(0, BYTES, host);
    MUST(clSetKernelArg(kernel, 0, sizeof memory, &memory));
    for (int i = 0; i < 600; i++) {
        launch(own, kernel, 0, ITEMS);
        if (i % 100 == 99)
            MUST(clFinish(own));
    }
    MUST(clReleaseMemObject(memory));
    MUST(clReleaseCommandQueue(own));
    return NULL;
}

static void three_threads(void)
{
    cl_kernel kernels[3];
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        kernels[i] = kernel_on(TWICE, NULL, NULL);
    // Else the threads would all compile the kernel.
    use_own_queue(kernels[0]);
    for (size_t i = 0; i < 3; i++)
        threads[i] = start(use_own_queue, kernels[i]);
    for (size_t i = 0; i < 3; i++)
        join(threads[i]);
    last_launch();
}

static int contested;

static void *race_around_calls(void *is_second)
{
    static atomic_bool has_written;
    while (is_second && !atomic_load_explicit(&has_written, memory_order_relaxed))
        continue;
    clGetContextInfo(NULL, 0, 0, NULL, NULL);
    contested++;
    clGetContextInfo(NULL, 0, 0, NULL, NULL);
    atomic_store_explicit(&has_written, true, memory_order_relaxed);
    return NULL;
}

// The one scene with a fault of its own: nothing orders the two writes.
static void data_race(void)
{
    pthread_t second = start(race_around_calls, &contested);
    race_around_calls(NULL);
    join(second);
}

static void *launch_soon(void *unused)
{
    usleep(100000);
    launch(queue, shared_kernel, 0, ITEMS);
    return unused;
}

// A second thread first uses the queue while libslow holds up the first thread's fill.
static void second_thread_joins(void)
{
    cl_mem source = zeros();
    const float nan = NAN;
    shared_kernel = kernel_on(
        "kernel void k(global const float *a, global float *b) { b[I] = a[I]; }", source, zeros());
    launch(queue, shared_kernel, 0, ITEMS);
    MUST(clFinish(queue));
    pthread_t second = start(launch_soon, NULL);
    MUST(clEnqueueFillBuffer(queue, source, &nan, sizeof nan, 0, BYTES, 0, NULL, NULL));
    join(second);
    launch(queue, shared_kernel, 0, ITEMS);
    last_launch();
}

// The barrier orders the two launches, and a ring has long overwritten it by then.
static void ordered_by_an_old_barrier(void)
{
    cl_kernel kernel = kernel_on(TWICE, zeros(), NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    MUST(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    for (int i = 0; i < 50000; i++)
        MUST(clReleaseMemObject(new_buffer(0, BYTES, NULL)));
    launch(queue, kernel, 0, ITEMS);
    launch(other, kernel, 0, ITEMS);
    MUST(clFinish(other));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clReleaseEvent(gate));
    MUST(clFinish(queue));
    launch(queue, kernel, 0, ITEMS);
    launch(faulty ? other : queue, kernel, 0, ITEMS);
}

static void exits_at_once(void)
{
    last_launch();
    exit(0);
}

static void exits_after_releasing(void)
{
    last_launch();
    MUST(clReleaseCommandQueue(queue));
    exit(0);
}

// Ends the process before the driver's globals go, so that nothing depends on that race.
static void quit(void)
{
    _exit(0);
}

// The read would fault, if it were given the time to run.
static void exits_before_a_read(void)
{
    last_launch();
    void *gone = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(clEnqueueReadBuffer(queue, made_memory[0], CL_FALSE, 0, BYTES, gone, 0, NULL, NULL));
    munmap(gone, BYTES);
    atexit(quit);
    exit(0);
}

static void *call_for_ever(void *memory)
{
    for (;;)
        clGetMemObjectInfo(memory, CL_MEM_SIZE, 0, NULL, &(size_t){0});
}

static void start_busy_threads(void)
{
    last_launch();
    MUST(clFinish(queue));
    for (int i = 0; i < 3; i++)
        start(call_for_ever, made_memory[0]);
    usleep(20000);
}

static void quits_among_threads(void)
{
    start_busy_threads();
    _exit(0);
}

static void execs_among_threads(void)
{
    start_busy_threads();
    execl("/nowhere", "nothing", NULL);
    usleep(20000);
    execlp("true", "true", NULL);
}

static void exit_now(int number)
{
    (void)number;
    exit(0); // NOLINT(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c): programs do
}

static void exits_in_a_handler(void)
{
    last_launch();
    MUST(clFinish(queue));
    signal(SIGALRM, exit_now);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    call_for_ever(made_memory[0]);
}

static void *outlive(void *thread)
{
    join(*(pthread_t *)thread);
    puts("last");
    return NULL;
}

// It makes no call that starts a thread of the driver's, which would never end.
static void leave_to_another_thread(void)
{
    static pthread_t main_thread;
    main_thread = pthread_self();
    clReleaseEvent(NULL);
    start(outlive, &main_thread);
    pthread_exit(NULL);
}

static void exits_beside_an_endless_kernel(void)
{
    launch(queue,
           kernel_on("kernel void k(volatile global int *v) { while (!*v); }", zeros(), NULL), 0,
           1);
    exit(0);
}

static void tick(int number)
{
    (void)number;
}

// These must be done before the first call.
static void prepare(void)
{
    if (getenv("MAIN_LEAVES"))
        leave_to_another_thread();
    const char *name = getenv("THREAD_NAME");
    if (name)
        MUST(pthread_setname_np(pthread_self(), name));
    if (getenv("FAST_TIMER")) {
        signal(SIGALRM, tick);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    }
}

int main(int argc, char **argv)
{
    MUST(errno);
    prepare();
    static const Scene scenes[] = {SCENE(last_launch),
                                   SCENE(cancelled_between_calls),
                                   SCENE(cancelled_in_the_driver),
                                   SCENE(keeps_errno),
                                   SCENE(three_threads),
                                   SCENE(data_race),
                                   SCENE(second_thread_joins),
                                   SCENE(ordered_by_an_old_barrier),
                                   SCENE(exits_at_once),
                                   SCENE(exits_before_a_read),
                                   SCENE(quits_among_threads),
                                   SCENE(execs_among_threads),
                                   SCENE(exits_in_a_handler),
                                   SCENE(exits_after_releasing),
                                   SCENE(exits_beside_an_endless_kernel),
                                   {0}};
    return play(scenes, argc, argv);
}
