#include "base/file.h"
#include "base/memory.h"
#include "base/threads.h"
#include "support/test.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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
    return dpi_file_replace(path, DPI_FILE_PUBLIC, write_slowly, text);
}

static bool holds(const char *text) {
    char *bytes = NULL;
    uint64_t size = 0;
    ASSERT_OK(dpi_file_read_all("file", 100, &bytes, &size));
    bool is_same = size == strlen(text) && memcmp(bytes, text, size) == 0;
    dpi_free(bytes);
    return is_same;
}

static unsigned permissions(void) {
    struct stat facts;
    ck_assert_int_eq(stat("file", &facts), 0);
    return facts.st_mode & 0777;
}

START_TEST(a_failed_writer_leaves_the_old_file) {
    ASSERT_OK(save("file", "old"));
    ASSERT_FAILS(dpi_file_replace("file", DPI_FILE_PUBLIC, write_then_fail, "new"), DPAMP_CANCELLED,
                 "stopped");
    ck_assert(holds("old"));
}
END_TEST

START_TEST(a_killed_writer_leaves_the_old_file_and_the_next_clears_up) {
    ASSERT_OK(save("file", "old"));
    pid_t child = fork();
    if (child == 0) {
        _exit(dpi_file_replace("file", DPI_FILE_PUBLIC, write_then_die, "half of the"));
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
    ASSERT_OK(dpi_file_replace("file", DPI_FILE_OWNER_ONLY, write_slowly, "secret"));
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
    tcase_add_test(tests, errors_name_the_path_and_the_cause);
}
