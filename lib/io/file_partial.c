#include "io/file_partial.h"

#include "io/file_kind.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Always a new file, so that nobody else can hold it open already. */
static int create(const char *partial, mode_t mode) {
    return open(partial, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, mode);
}

/* Waits for any other writer. Fails on a file system without locks. */
static bool lock(int descriptor) {
    while (flock(descriptor, LOCK_EX) != 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool is_named(int descriptor, const char *name) {
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && lstat(name, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Whether a file just created is still ours. Where there are no locks it is, since nobody can then
 * take it for abandoned. */
static bool claim(int descriptor, const char *name) {
    return !lock(descriptor) || is_named(descriptor, name);
}

/* Closing alone would leave the lock with a child forked in the meantime. */
void dpi_partial_close(int descriptor) {
    flock(descriptor, LOCK_UN);
    close(descriptor);
}

/* A partial file that keeps its name once its lock is free has lost its writer. */
static dpamp_status remove_abandoned(const char *partial, dpamp_file_kind kind) {
    int descriptor = open(partial, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) {
        return errno == ENOENT ? DPAMP_OK : dpi_file_error("remove", partial);
    }
    dpamp_status status = DPAMP_OK;
    if (!lock(descriptor)) {
        status = dpi_file_error("lock", partial);
        dpi_locate_error("another save is under way, or was killed and left a file to remove");
    } else if (is_named(descriptor, partial)) {
        status = dpi_file_protect_other_kinds(partial, kind);
        if (status == DPAMP_OK && unlink(partial) != 0) {
            status = dpi_file_error("remove", partial);
        }
    }
    dpi_partial_close(descriptor);
    return status;
}

dpamp_status dpi_partial_create(const char *partial, dpamp_file_kind kind, mode_t mode,
                                dpi_file *file) {
    for (;;) {
        file->descriptor = create(partial, mode);
        if (file->descriptor < 0) {
            DPI_TRY(errno == EEXIST ? remove_abandoned(partial, kind)
                                    : dpi_file_error("write", file->path));
        } else if (claim(file->descriptor, partial)) {
            return DPAMP_OK;
        } else {
            dpi_partial_close(file->descriptor);
        }
    }
}

dpamp_status dpi_partial_try(const char *partial, dpamp_file_kind kind, const char *path) {
    int descriptor = create(partial, 0600);
    if (descriptor < 0) {
        return errno == EEXIST ? dpi_file_protect_other_kinds(partial, kind)
                               : dpi_file_error("write", path);
    }
    if (claim(descriptor, partial)) {
        unlink(partial);
    }
    dpi_partial_close(descriptor);
    return DPAMP_OK;
}
