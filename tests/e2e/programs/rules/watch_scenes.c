// Scenes on the host's own accesses, for --deep. A mended one prints what it computes.
#include "../scenes.h"
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 16384, SIZE = COUNT * sizeof(int), MIDDLE = COUNT / 2 };

// The array shares its first and its last page with other data.
static struct {
    char before[40];
    int values[COUNT];
    char after[40];
} data;

static cl_mem counted(void)
{
    cl_mem buffer = keep(new_buffer(0, SIZE, NULL));
    launch(queue, kernel_on("kernel void k(global int *v) { v[I] = I + 1; }", buffer, NULL), 0,
           COUNT);
    return buffer;
}

static void fetch(void *target, size_t size, cl_event *event)
{
    MUST(clEnqueueReadBuffer(queue, counted(), CL_FALSE, 0, size, target, 0, NULL, event)); // read
}

static void send(const void *source, size_t size)
{
    cl_mem to = keep(new_buffer(0, size, NULL));
    MUST(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, size, source, 0, NULL, NULL)); // write
}

static int *map(cl_mem from, cl_bool blocks, cl_map_flags flags)
{
    return clEnqueueMapBuffer(queue, from, blocks, flags, 0, SIZE, 0, NULL, NULL, NULL); // map
}

static void unmap(cl_mem buffer, void *view)
{
    MUST(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL)); // unmap
}

static void wait_if_mended(void)
{
    if (!faulty)
        MUST(clFinish(queue));
}

static void middle_read(void)
{
    fetch(data.values, SIZE, NULL);
    wait_if_mended();
    printf("%d\n", data.values[MIDDLE]); // middle_read
}

static void small_on_the_stack(void)
{
    int sum;
    fetch(&sum, sizeof sum, NULL);
    wait_if_mended();
    printf("%d\n", sum); // small_on_the_stack
    MUST(clFinish(queue));
}

static void wrong_event(void)
{
    cl_event before, read;
    MUST(clEnqueueMarkerWithWaitList(queue, 0, NULL, &before));
    fetch(data.values, SIZE, &read);
    MUST(clWaitForEvents(1, faulty ? &before : &read));
    int copy[64];
    memcpy(copy, data.values + MIDDLE, sizeof copy - !data.before[0]); // wrong_event
    printf("%d\n", copy[1]);
    MUST(clReleaseEvent(before));
    MUST(clReleaseEvent(read));
}

// Mended, the program learns of the end only through the other queue.
static void wrong_queue(void)
{
    cl_event read = NULL;
    fetch(data.values, SIZE, faulty ? NULL : &read);
    MUST(clFlush(queue));
    MUST(clEnqueueBarrierWithWaitList(other, !faulty, faulty ? NULL : &read, NULL));
    MUST(clFinish(other));
    printf("%d\n", data.values[MIDDLE]); // wrong_queue
    if (read)
        MUST(clReleaseEvent(read));
}

// The wait might imply the download's end, for all that the shim knows.
static void wrong_half(void)
{
    cl_event fetched[2];
    MUST(clEnqueueReadBuffer(other, zeros(), CL_FALSE, 0, BYTES, host, 0, NULL, &fetched[0]));
    fetch(data.values, SIZE, &fetched[1]);
    MUST(clWaitForEvents(1, &fetched[!faulty]));
    printf("%d\n", data.values[0]); // wrong_half
    MUST(clReleaseEvent(fetched[0]));
    MUST(clReleaseEvent(fetched[1]));
}

static void written_to_a_file(void)
{
    int ends[2];
    MUST(pipe(ends));
    fetch(data.values, SIZE, NULL);
    wait_if_mended();
    printf("%zd\n", write(ends[1], data.values + MIDDLE, 64)); // written_to_a_file
}

static void *print_middle(void *unused)
{
    printf("%d\n", data.values[MIDDLE]); // other_thread
    return unused;
}

static void other_thread(void)
{
    pthread_t thread;
    fetch(data.values, SIZE, NULL);
    wait_if_mended();
    MUST(pthread_create(&thread, NULL, print_middle, NULL));
    MUST(pthread_join(thread, NULL));
}

static void source_written(void)
{
    send(data.values, SIZE);
    printf("%d\n", data.values[MIDDLE]);
    wait_if_mended();
    data.values[MIDDLE] = 7; // source_written
}

// Neither a page nor a watchpoint has this byte.
static void small_source_changed(void)
{
    send(host, sizeof host);
    wait_if_mended();
    host[100] = 7;
}

static void source_freed(void)
{
    int *source = calloc(COUNT, sizeof *source);
    send(source, SIZE);
    wait_if_mended();
    free(source); // source_freed
}

static void map_unfinished(void)
{
    cl_mem buffer = counted();
    int *view = map(buffer, CL_FALSE, CL_MAP_READ);
    wait_if_mended();
    printf("%d\n", view[MIDDLE]); // map_unfinished
    unmap(buffer, view);
}

static void read_mapping_written(void)
{
    cl_mem buffer = counted();
    int *view = map(buffer, CL_TRUE, CL_MAP_READ | (faulty ? 0 : CL_MAP_WRITE));
    printf("%d\n", view[0]);
    view[5] = 0; // read_mapping_written
    unmap(buffer, view);
}

static void used_after_unmap(void)
{
    cl_mem buffer = counted();
    int *view = map(buffer, CL_TRUE, CL_MAP_WRITE);
    unmap(buffer, view);
    MUST(clReleaseMemObject(new_buffer(0, 4, NULL)));
    if (!faulty)
        view = map(buffer, CL_TRUE, CL_MAP_WRITE);
    view[5] = 0; // used_after_unmap
    if (!faulty)
        unmap(buffer, view);
}

// The scenes from here on are correct.

static void use_neighbours(void)
{
    int ends[2];
    MUST(pipe(ends));
    strcpy(data.before, "next door");
    printf("%zd ", write(ends[1], data.before, sizeof data.before));
    printf("%zd %s\n", read(ends[0], data.after, sizeof data.after), data.after);
    close(ends[0]);
    close(ends[1]);
}

static void neighbours(void)
{
    struct {
        int before, values[2048], after;
    } local = {1, {0}, 2};
    fetch(data.values, SIZE, NULL);
    fetch(local.values, sizeof local.values, NULL);
    use_neighbours();
    printf("%d\n", ++local.before + ++local.after);
    MUST(clFinish(queue));
    printf("%d %d\n", data.values[MIDDLE], local.values[1000]);
}

static void *use_neighbours_with_no_signal(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    use_neighbours();
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    fetch(data.values, SIZE, NULL);
    MUST(pthread_create(&thread, NULL, use_neighbours_with_no_signal, NULL));
    MUST(pthread_join(thread, NULL));
    MUST(clFinish(queue));
    print_middle(NULL);
}

static sigjmp_buf escape;

static void on_fault(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    siglongjmp(escape, number + info->si_code);
}

static void own_handler(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, seen;
    volatile char *closed = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(sigaction(SIGSEGV, &action, NULL));
    fetch(data.values, SIZE, NULL);
    int caught = sigsetjmp(escape, true);
    printf("%d\n", caught ? caught : *closed);
    MUST(clFinish(queue));
    fetch(data.values, SIZE, NULL);
    MUST(sigaction(SIGSEGV, NULL, &seen));
    printf("%d\n", seen.sa_sigaction == on_fault);
    MUST(clFinish(queue));
    print_middle(NULL);
}

// The driver itself uses the memory again, in its order.
static void passed_on(void)
{
    cl_mem second = keep(new_buffer(0, SIZE, NULL));
    fetch(data.values, SIZE, NULL);
    MUST(clEnqueueWriteBuffer(queue, second, CL_FALSE, 0, SIZE, data.values, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, second, CL_FALSE, 4, SIZE - 4, data.values, 0, NULL, NULL));
    MUST(clFinish(queue));
    print_middle(NULL);
}

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *ends)
{
    (void)event, (void)status;
    MUST(write(((int *)ends)[1], data.values + MIDDLE, 4) != 4);
}

static void callback(void)
{
    cl_event fetched;
    int ends[2], value;
    MUST(pipe(ends));
    fetch(data.values, SIZE, &fetched);
    MUST(clSetEventCallback(fetched, CL_COMPLETE, on_complete, ends));
    MUST(clFlush(queue));
    MUST(read(ends[0], &value, 4) != 4);
    printf("%d %d\n", value, data.values[0]);
    MUST(clReleaseEvent(fetched));
}

// Times are there only for a command that is complete.
static void known_from_its_times(void)
{
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event fetched;
    cl_ulong end;
    int ends[2];
    MUST(pipe(ends));
    MUST(clEnqueueReadBuffer(timed, keep(new_buffer(0, SIZE, data.values)), CL_FALSE, 0, SIZE,
                             data.values, 0, NULL, &fetched));
    MUST(clFlush(timed));
    while (clGetEventProfilingInfo(fetched, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        usleep(1000);
    printf("%ld\n", syscall(SYS_write, ends[1], data.values + MIDDLE, 4));
    MUST(clReleaseEvent(fetched));
    MUST(clReleaseCommandQueue(timed));
}

static void behind_a_user_event(void)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_mem to = keep(new_buffer(0, SIZE, NULL));
    MUST(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, SIZE, data.values, 1, &gate, NULL));
    data.values[0] = data.values[MIDDLE] = 9;
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    download(queue, to, 0, 4);
    printf("%d\n", host[0]);
    MUST(clReleaseEvent(gate));
}

static void forked(void)
{
    int status;
    send(data.values, SIZE);
    if (fork() == 0)
        _exit(++data.values[0] + ++data.values[MIDDLE]);
    wait(&status);
    printf("%d\n", status);
}

static void pointer_to_free(void)
{
    fetch(data.values, SIZE, NULL);
#ifndef __PIC__ // where the linker would make all calls of free() go through its address
    void (*volatile release)(void *) = free;
    release(malloc(8));
#endif
    MUST(clFinish(queue));
    print_middle(NULL);
}

static void many(void)
{
    cl_mem buffer = counted();
    for (int i = 0; i < 400; i++)
        MUST(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 4 * (size_t)i, 4, &data.values[i], 0,
                                 NULL, NULL));
    MUST(clFinish(queue));
    printf("%d\n", data.values[0] + data.values[399]);
}

static const Scene scenes[] = {SCENE(middle_read),
                               SCENE(small_on_the_stack),
                               SCENE(wrong_event),
                               SCENE(wrong_queue),
                               SCENE(written_to_a_file),
                               SCENE(other_thread),
                               SCENE(source_written),
                               SCENE(small_source_changed),
                               SCENE(source_freed),
                               SCENE(map_unfinished),
                               SCENE(read_mapping_written),
                               SCENE(used_after_unmap),
                               SCENE(neighbours),
                               SCENE(threads),
                               SCENE(own_handler),
                               SCENE(passed_on),
                               SCENE(callback),
                               SCENE(behind_a_user_event),
                               SCENE(forked),
                               SCENE(pointer_to_free),
                               SCENE(wrong_half),
                               SCENE(known_from_its_times),
                               SCENE(many),
                               {0}};

int main(int argc, char **argv)
{
    return play(scenes, argc, argv);
}
