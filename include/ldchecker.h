/* What a program can tell ldchecker.
 *
 * ldchecker_mark("name") puts a named point into the trace. A finding names the mark before it, and
 * `ldchecker expect` can wait for one.
 *
 * ldchecker_test("name") says which test the process runs from now on, and NULL that it runs none.
 * Each test has findings of its own.
 *
 * Between ldchecker_pause() and ldchecker_resume(), no launch of the process is sampled and no call
 * is checked. Pauses nest.
 *
 * For C and C++. It needs no library, and may be copied into a project (MIT licence). Where the
 * program is not being recorded, each of them is one test of a null pointer. */
#ifndef LDCHECKER_H
#define LDCHECKER_H

#if defined(__GNUC__) && defined(__ELF__)

#ifdef __cplusplus
extern "C" {
#endif

typedef void ldchecker_marker(const char *name);
typedef void ldchecker_counter(int step);
extern ldchecker_marker ldchecker_write_mark __attribute__((weak, visibility("default")));
extern ldchecker_marker ldchecker_set_test __attribute__((weak, visibility("default")));
extern ldchecker_counter ldchecker_count_pause __attribute__((weak, visibility("default")));

#if defined(__x86_64__) && defined(__LP64__) && !defined(__PIC__)
/* In code for a fixed address, the linker would settle on null for good. */
#define LDCHECKER_FIND(found, function)                       \
    __asm__(".weak " #function "\n\t"                         \
            "{movq " #function "@GOTPCREL(%%rip), %0"         \
            "|mov %0, QWORD PTR " #function "@GOTPCREL[rip]}" \
            : "=r"(found))
#else
#define LDCHECKER_FIND(found, function) ((found) = (function))
#endif

static __inline__ ldchecker_marker *ldchecker_find_marker(void)
{
    ldchecker_marker *found;
    LDCHECKER_FIND(found, ldchecker_write_mark);
    return found;
}

static __inline__ void ldchecker_name_test(const char *name)
{
    ldchecker_marker *found;
    LDCHECKER_FIND(found, ldchecker_set_test);
    if (found)
        found(name);
}

static __inline__ void ldchecker_step_pause(int step)
{
    ldchecker_counter *found;
    LDCHECKER_FIND(found, ldchecker_count_pause);
    if (found)
        found(step);
}

#ifdef __cplusplus
}
#endif

/* A macro, so that the mark has the caller's source line. */
#define ldchecker_mark(name) \
    (ldchecker_find_marker() ? ldchecker_find_marker()(name) : (void)(name))
#define ldchecker_test(name) ldchecker_name_test(name)
#define ldchecker_pause() ldchecker_step_pause(1)
#define ldchecker_resume() ldchecker_step_pause(-1)

#else
#define ldchecker_mark(name) ((void)(name))
#define ldchecker_test(name) ((void)(name))
#define ldchecker_pause() ((void)0)
#define ldchecker_resume() ((void)0)
#endif

#endif
