// What holds for all calls of a process: the test that is running, and whether checking is paused.
#pragma once

enum { LONGEST_NAME = 255 }; // of a test, a range or a mark

// NULL or an empty name says that no test is running.
void scopes_set_test(const char *name);

// Begins a pause where `step` is positive, and else ends one, if there is one.
void scopes_count_pause(int step);

// Tells a new reader of both. A process that has not set a test has that of LDCHECKER_TEST.
void scopes_describe(void);
