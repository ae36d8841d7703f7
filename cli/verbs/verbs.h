// The verbs of the command. Each lives in the file of its name, and has a row in main.c.
#pragma once

enum {
    LDC_EXIT_FINDINGS = 1,
    LDC_EXIT_TROUBLE = 2,
    // `run` and `record` pass on the program's status, so theirs are those of env and timeout.
    LDC_EXIT_NOT_RECORDED = 125,
    LDC_EXIT_NOT_EXECUTABLE = 126,
    LDC_EXIT_NOT_FOUND = 127,
    LDC_EXIT_SIGNALLED = 128, // plus the signal's number
};

typedef struct LdcVerb LdcVerb;

struct LdcVerb {
    const char *name;
    const char *operands;
    const char *summary;
    int (*main)(const LdcVerb *verb, char **arguments); // arguments[0] is the verb
};

int ldc_check_main(const LdcVerb *verb, char **arguments);
int ldc_diff_main(const LdcVerb *verb, char **arguments);
int ldc_doctor_main(const LdcVerb *verb, char **arguments);
int ldc_explain_main(const LdcVerb *verb, char **arguments);
int ldc_expect_main(const LdcVerb *verb, char **arguments);
int ldc_export_main(const LdcVerb *verb, char **arguments);
int ldc_extract_main(const LdcVerb *verb, char **arguments);
int ldc_path_main(const LdcVerb *verb, char **arguments);
int ldc_record_main(const LdcVerb *verb, char **arguments);
int ldc_replay_main(const LdcVerb *verb, char **arguments);
int ldc_run_main(const LdcVerb *verb, char **arguments);
int ldc_show_main(const LdcVerb *verb, char **arguments);
int ldc_snapshot_main(const LdcVerb *verb, char **arguments);
int ldc_stats_main(const LdcVerb *verb, char **arguments);
int ldc_tasks_main(const LdcVerb *verb, char **arguments);
