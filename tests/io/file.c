#include "io/file.h"
#include "base/memory.h"
#include "base/threads.h"
#include "support/test.h"

#include <dpamp/dpamp.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[32];

static void enter_empty_folder(void) {
    (void)snprintf(folder, sizeof folder, "/tmp/dpamp-test-XXXXXX");
    ck_assert(mkdtemp(folder) != NULL && chdir(folder) == 0);
    umask(022);
}

/* Fails if a partial file was left. */
static void remove_folder(void) {
    unlink("file");
    unlink("link");
    ck_assert(chdir("/") == 0 && rmdir(folder) == 0);
}

static dpamp_status write_slowly(const void *source, const dpi_file *file) {
    for (const char *at = source; *at != '\0'; at++) {
        DPI_TRY(dpi_file_write(file, at, 1));
    }
    return DPAMP_OK;
}

static dpamp_status write_then_fail(const void *source, const dpi_file *file) {
    DPI_TRY(write_slowly(source, file));
    return DPI_FAIL(DPAMP_CANCELLED, "", "stopped");
}

static dpamp_status write_then_die(const void *source, const dpi_file *file) {
    DPI_TRY(write_slowly(source, file));
    return raise(SIGKILL) == 0 ? DPAMP_OK : DPAMP_INTERNAL;
}

static dpamp_status save(const char *path, const char *text) {
    return dpi_file_save(path, DPAMP_FILE_OTHER, write_slowly, text);
}

static bool path_holds(const char *path, const char *text) {
    char *bytes = NULL;
    uint64_t size = 0;
    ASSERT_OK(dpi_file_read_all(path, 100000, &bytes, &size));
    bool is_same = size == strlen(text) && memcmp(bytes, text, size) == 0;
    dpi_free(bytes);
    return is_same;
}

static bool holds(const char *text) {
    return path_holds("file", text);
}

static unsigned permissions(void) {
    struct stat facts;
    ck_assert_int_eq(stat("file", &facts), 0);
    return facts.st_mode & 0777;
}

START_TEST(a_failed_writer_leaves_the_old_file) {
    ASSERT_OK(save("file", "old"));
    ASSERT_FAILS(dpi_file_save("file", DPAMP_FILE_OTHER, write_then_fail, "new"), DPAMP_CANCELLED,
                 "stopped");
    ck_assert(holds("old"));
}
END_TEST

START_TEST(a_killed_writer_leaves_the_old_file_and_the_next_clears_up) {
    ASSERT_OK(save("file", "old"));
    pid_t child = fork();
    if (child == 0) {
        _exit(dpi_file_save("file", DPAMP_FILE_OTHER, write_then_die, "half of the"));
    }
    ck_assert_int_eq(waitpid(child, NULL, 0), child);
    ck_assert(holds("old"));
    ck_assert_int_eq(access("file.partial", F_OK), 0);
    ASSERT_OK(save("file", "new"));
    ck_assert(holds("new"));
}
END_TEST

static const char *const RIVALS[] = {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
                                     "bbbbbbbbbbbbbbbbbbbbbbbb"};

static void save_rival(void *shared, uint64_t task, uint64_t worker) {
    (void)worker;
    ((dpamp_status *)shared)[task] = save("file", RIVALS[task % 2]);
}

START_TEST(simultaneous_writers_do_not_mix) {
    dpamp_status statuses[60];
    dpi_run_tasks(4, COUNT_OF(statuses), save_rival, statuses);
    for (int i = 0; i < COUNT_OF(statuses); i++) {
        ASSERT_OK(statuses[i]);
    }
    ck_assert(holds(RIVALS[0]) || holds(RIVALS[1]));
}
END_TEST

START_TEST(permissions_never_widen) {
    ASSERT_OK(save("file", "public"));
    ck_assert_uint_eq(permissions(), 0644);
    ASSERT_OK(dpi_file_save("file", DPAMP_FILE_CHECKPOINT, write_slowly, "secret"));
    ck_assert_uint_eq(permissions(), 0600);
    ASSERT_OK(save("file", "public"));
    ck_assert_uint_eq(permissions(), 0600);
}
END_TEST

START_TEST(a_link_is_followed) {
    ASSERT_OK(save("file", "old"));
    ck_assert_int_eq(symlink("file", "link"), 0);
    ASSERT_OK(save("link", "new"));
    ck_assert(holds("new"));
}
END_TEST

START_TEST(a_mode_is_kept_whatever_the_umask) {
    static const unsigned modes[] = {0664, 0666, 0640, 0444, 0755};
    ASSERT_OK(save("file", "old"));
    for (int i = 0; i < COUNT_OF(modes); i++) {
        ck_assert_int_eq(chmod("file", modes[i]), 0);
        ASSERT_OK(save("file", "new"));
        ck_assert_uint_eq(permissions(), modes[i]);
    }
}
END_TEST

START_TEST(the_owner_and_group_are_kept_but_not_for_a_secret) {
    ASSERT_OK(save("file", "old"));
    ck_assert_int_eq(chown("file", 1234, 5678), 0);
    struct stat facts;
    ASSERT_OK(save("file", "new"));
    ck_assert(stat("file", &facts) == 0 && facts.st_uid == 1234 && facts.st_gid == 5678);
    ASSERT_OK(dpi_file_save("file", DPAMP_FILE_CHECKPOINT, write_slowly, "secret"));
    ck_assert(stat("file", &facts) == 0 && facts.st_uid == geteuid());
}
END_TEST

START_TEST(a_group_that_cannot_be_kept_passes_on_no_rights) {
    ASSERT_OK(save("file", "old"));
    ck_assert(chown("file", 1234, 5678) == 0 && chmod("file", 0664) == 0 && chmod(".", 0777) == 0);
    ck_assert_int_eq(seteuid(1234), 0);
    dpamp_status status = save("file", "new");
    ck_assert_int_eq(seteuid(0), 0);
    ASSERT_OK(status);
    ck_assert_uint_eq(permissions(), 0644);
}
END_TEST

START_TEST(a_chain_of_links_is_followed_to_a_file_that_does_not_exist) {
    char whole[64];
    (void)snprintf(whole, sizeof whole, "%s/link", folder);
    ck_assert(mkdir("inner", 0700) == 0 && symlink("second", "inner/first") == 0);
    ck_assert(symlink(whole, "inner/second") == 0 && symlink("inner/../file", "link") == 0);
    ASSERT_OK(save("inner/first", "new"));
    ck_assert(holds("new"));
    ck_assert(unlink("inner/first") == 0 && unlink("inner/second") == 0 && rmdir("inner") == 0);
}
END_TEST

START_TEST(a_link_that_leads_nowhere_is_refused_and_kept) {
    const char *target = _i == 0 ? "link" : "absent/file";
    ck_assert_int_eq(symlink(target, "link"), 0);
    ASSERT_FAILS(save("link", "new"), DPAMP_IO_ERROR, "could not write link");
    ASSERT_FAILS(dpamp_check_save_path("link", DPAMP_FILE_PLAN), DPAMP_IO_ERROR, "write link");
    char kept[16];
    ck_assert_int_eq(readlink("link", kept, sizeof kept), (ssize_t)strlen(target));
}
END_TEST

START_TEST(a_hard_link_is_never_written_through) {
    ASSERT_OK(save("file", "old"));
    ck_assert_int_eq(link("file", "link"), 0);
    ASSERT_FAILS(dpi_file_save("link", DPAMP_FILE_LEDGER, write_slowly, "new"), DPAMP_IO_ERROR,
                 "other hard links");
    ASSERT_FAILS(dpamp_check_save_path("link", DPAMP_FILE_LEDGER), DPAMP_IO_ERROR, "hard links");
    ck_assert(path_holds("link", "old"));
    ASSERT_OK(save("link", "new"));
    ck_assert(holds("old") && path_holds("link", "new"));
}
END_TEST

static bool lacks_locks;

/* Stands in for the C library's. A network file system shares no other kind of lock. */
int flock(int fd, int operation) {
    struct stat facts;
    if (fstat(fd, &facts) != 0 || !S_ISREG(facts.st_mode) ||
        (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        abort();
    }
    errno = ENOSYS;
    return lacks_locks ? -1 : (int)syscall(SYS_flock, fd, operation);
}

static dpamp_status write_and_meet_a_rival(const void *source, const dpi_file *file) {
    ASSERT_FAILS(save("file", "rival"), DPAMP_IO_ERROR, "another save is under way");
    return write_slowly(source, file);
}

START_TEST(without_locks_a_save_that_meets_another_is_refused) {
    lacks_locks = true;
    dpamp_status status = dpi_file_save("file", DPAMP_FILE_OTHER, write_and_meet_a_rival, "new");
    lacks_locks = false;
    ASSERT_OK(status);
    ck_assert(holds("new"));
}
END_TEST

START_TEST(a_secret_never_reaches_another_name) {
    ASSERT_OK(save("file", "old"));
    ck_assert_int_eq(link("file", "link"), 0);
    ASSERT_OK(dpi_file_save("link", DPAMP_FILE_CHECKPOINT, write_slowly, "secret"));
    ck_assert(holds("old") && path_holds("link", "secret"));
}
END_TEST

/* In a child, since Check writes to a file too. */
START_TEST(a_limit_on_size_is_an_error_and_no_signal) {
    ASSERT_OK(save("file", "old"));
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGXFSZ, SIG_DFL);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4});
        bool fits = save("file", "four") == DPAMP_OK;
        _exit(fits && save("file", "longer") == DPAMP_IO_ERROR ? 0 : 1);
    }
    int outcome = -1;
    ck_assert_int_eq(waitpid(child, &outcome, 0), child);
    ck_assert_int_eq(outcome, 0);
    ck_assert(holds("four"));
}
END_TEST

static const char *const SAMPLES[] = {
    [DPAMP_FILE_PLAN] = TESTS_FOLDER "/samples/plan-1.json",
    [DPAMP_FILE_LEDGER] = TESTS_FOLDER "/samples/ledger-1.json",
    [DPAMP_FILE_TALLY] = TESTS_FOLDER "/samples/tally-2.json",
    [DPAMP_FILE_CHECKPOINT] = TESTS_FOLDER "/samples/checkpoint-1-banded.bin",
};

static dpamp_status save_sample(int kind, const char *path) {
    dpamp_plan *plan = NULL;
    dpamp_accountant *ledger = NULL;
    dpamp_tally *tally = NULL;
    dpamp_run *run = NULL;
    ASSERT_OK(dpamp_plan_load(SAMPLES[DPAMP_FILE_PLAN], &plan));
    ASSERT_OK(dpamp_accountant_load(NULL, SAMPLES[DPAMP_FILE_LEDGER], &ledger));
    ASSERT_OK(dpamp_tally_load(SAMPLES[DPAMP_FILE_TALLY], &tally));
    ASSERT_OK(dpamp_run_create(plan, 1000, 1, NULL, &run));
    dpamp_status status = kind == DPAMP_FILE_PLAN     ? dpamp_plan_save(plan, path)
                          : kind == DPAMP_FILE_LEDGER ? dpamp_accountant_save(ledger, path)
                          : kind == DPAMP_FILE_TALLY  ? dpamp_tally_save(tally, path)
                                                      : dpamp_run_save(run, path);
    dpamp_run_free(run);
    dpamp_tally_free(tally);
    dpamp_accountant_free(ledger);
    dpamp_plan_free(plan);
    return status;
}

START_TEST(no_kind_replaces_another_by_any_path) {
    static const char *const paths[] = {"file", "./file", "link", "hard"};
    ASSERT_OK(save_sample(_i, "file"));
    ck_assert(symlink("file", "link") == 0 && link("file", "hard") == 0);
    for (int kind = DPAMP_FILE_PLAN; kind <= DPAMP_FILE_CHECKPOINT; kind++) {
        for (int i = 0; i < COUNT_OF(paths) && kind != _i; i++) {
            ASSERT_FAILS(save_sample(kind, paths[i]), DPAMP_INVALID, "would destroy");
            ASSERT_FAILS(dpamp_check_save_path(paths[i], (dpamp_file_kind)kind), DPAMP_INVALID,
                         "would destroy");
        }
    }
    ck_assert_int_eq(unlink("hard"), 0);
    ASSERT_OK(dpamp_check_save_path("file", (dpamp_file_kind)_i));
    ASSERT_OK(save_sample(_i, "file"));
}
END_TEST

START_TEST(a_ledger_is_known_though_reordered_damaged_or_named_partial) {
    static const char ledger[] =
        "{\"entries\": [{\"format\": \"dpamp-plan\"}],, \"format\":\"dpamp-ledger\"";
    const char *path = _i == 0 ? "file" : "file.partial";
    ASSERT_OK(save(path, ledger));
    ASSERT_FAILS(dpamp_check_save_path("file", DPAMP_FILE_PLAN), DPAMP_INVALID, "holds a ledger");
    ASSERT_FAILS(save_sample(DPAMP_FILE_PLAN, "file"), DPAMP_INVALID, "holds a ledger");
    ASSERT_OK(dpamp_check_save_path("file", DPAMP_FILE_LEDGER));
    ck_assert(path_holds(path, ledger) && unlink(path) == 0);
}
END_TEST

START_TEST(checking_a_path_creates_nothing) {
    ASSERT_OK(dpamp_check_save_path("file", DPAMP_FILE_PLAN));
    ck_assert_int_eq(access("file", F_OK), -1);
    ASSERT_FAILS(dpamp_check_save_path("absent/file", DPAMP_FILE_PLAN), DPAMP_IO_ERROR, "No such");
    ASSERT_FAILS(dpamp_check_save_path(".", DPAMP_FILE_PLAN), DPAMP_IO_ERROR, "not a regular");
    ASSERT_FAILS(dpamp_check_save_path(NULL, DPAMP_FILE_PLAN), DPAMP_INVALID, "path");
}
END_TEST

START_TEST(errors_name_the_path_and_the_cause) {
    char *bytes = NULL;
    uint64_t size = 0;
    ASSERT_FAILS(dpi_file_read_all("file", 9, &bytes, &size), DPAMP_IO_ERROR, "file: No such");
    ASSERT_FAILS(dpi_file_read_all(".", 9, &bytes, &size), DPAMP_IO_ERROR, "Is a directory");
    ASSERT_FAILS(save("absent/file", ""), DPAMP_IO_ERROR, "absent/file: No such");
    ck_assert_int_eq(mkfifo("link", 0600), 0);
    ASSERT_FAILS(save("link", ""), DPAMP_IO_ERROR, "not a regular file");
    ASSERT_OK(save("file", "four"));
    ASSERT_FAILS(dpi_file_read_all("file", 3, &bytes, &size), DPAMP_OVER_LIMIT, "limit of 3 bytes");
    ASSERT_OK(dpi_file_read_all("file", 4, &bytes, &size));
    dpi_free(bytes);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_empty_folder, remove_folder);
    tcase_add_test(tests, a_failed_writer_leaves_the_old_file);
    tcase_add_test(tests, a_killed_writer_leaves_the_old_file_and_the_next_clears_up);
    tcase_add_test(tests, simultaneous_writers_do_not_mix);
    tcase_add_test(tests, permissions_never_widen);
    tcase_add_test(tests, a_link_is_followed);
    tcase_add_test(tests, a_mode_is_kept_whatever_the_umask);
    if (geteuid() == 0) { /* Nobody else can give a file away. */
        tcase_add_test(tests, the_owner_and_group_are_kept_but_not_for_a_secret);
        tcase_add_test(tests, a_group_that_cannot_be_kept_passes_on_no_rights);
    }
    tcase_add_test(tests, a_chain_of_links_is_followed_to_a_file_that_does_not_exist);
    tcase_add_loop_test(tests, a_link_that_leads_nowhere_is_refused_and_kept, 0, 2);
    tcase_add_test(tests, a_hard_link_is_never_written_through);
    tcase_add_test(tests, without_locks_a_save_that_meets_another_is_refused);
    tcase_add_test(tests, a_secret_never_reaches_another_name);
    tcase_add_test(tests, a_limit_on_size_is_an_error_and_no_signal);
    tcase_add_loop_test(tests, no_kind_replaces_another_by_any_path, DPAMP_FILE_PLAN,
                        COUNT_OF(SAMPLES));
    tcase_add_loop_test(tests, a_ledger_is_known_though_reordered_damaged_or_named_partial, 0, 2);
    tcase_add_test(tests, checking_a_path_creates_nothing);
    tcase_add_test(tests, errors_name_the_path_and_the_cause);
}
