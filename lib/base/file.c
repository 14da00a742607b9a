#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static dpamp_status system_error(const char *action, const char *path) {
    char reason[128] = "";
    (void)strerror_r(errno, reason, sizeof reason);
    return DPI_FAIL(DPAMP_IO_ERROR, "path", "could not %s %.300s: %s", action, path, reason);
}

dpamp_status dpi_file_open(const char *path, dpi_file *file) {
    DPI_REQUIRE(path);
    *file = (dpi_file){open(path, O_RDONLY | O_CLOEXEC), path};
    return file->descriptor >= 0 ? DPAMP_OK : system_error("open", path);
}

void dpi_file_close(const dpi_file *file) {
    close(file->descriptor);
}

dpamp_status dpi_file_read(const dpi_file *file, void *bytes, uint64_t size, uint64_t *got) {
    *got = 0;
    while (*got < size) {
        ssize_t count = read(file->descriptor, (char *)bytes + *got, size - *got);
        if (count == 0) {
            break;
        }
        if (count > 0) {
            *got += (uint64_t)count;
        } else if (errno != EINTR) {
            return system_error("read", file->path);
        }
    }
    return DPAMP_OK;
}

static dpamp_status read_to_end(const dpi_file *file, uint64_t limit, char **bytes,
                                uint64_t *size) {
    struct stat facts;
    if (fstat(file->descriptor, &facts) != 0) {
        return system_error("read", file->path);
    }
    bool is_small = S_ISREG(facts.st_mode) && (uint64_t)facts.st_size < limit;
    uint64_t room = (is_small ? (uint64_t)facts.st_size : limit) + 1;
    char *buffer = DPI_NEW(char, room);
    if (buffer == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    dpamp_status status = dpi_file_read(file, buffer, room, size);
    if (status == DPAMP_OK && *size > limit) {
        status =
            DPI_FAIL(DPAMP_OVER_LIMIT, "path",
                     "%.300s is larger than the limit of %" PRIu64 " bytes", file->path, limit);
    }
    if (status != DPAMP_OK) {
        dpi_free(buffer);
        return status;
    }
    *bytes = buffer;
    return DPAMP_OK;
}

dpamp_status dpi_file_read_all(const char *path, uint64_t limit, char **bytes, uint64_t *size) {
    dpi_file file;
    DPI_TRY(dpi_file_open(path, &file));
    dpamp_status status = read_to_end(&file, limit, bytes, size);
    dpi_file_close(&file);
    return status;
}

dpamp_status dpi_file_write(const dpi_file *file, const void *bytes, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
        ssize_t count = write(file->descriptor, (const char *)bytes + done, size - done);
        if (count >= 0) {
            done += (uint64_t)count;
        } else if (errno != EINTR) {
            return system_error("write", file->path);
        }
    }
    return DPAMP_OK;
}

/* Waits for any other writer, and returns whether the name still leads to this file. A file system
 * without locks loses only the protection between simultaneous writers. */
static bool lock_named(int descriptor, const char *name) {
    while (flock(descriptor, LOCK_EX) != 0 && errno == EINTR) {
    }
    struct stat held;
    struct stat named;
    return fstat(descriptor, &held) == 0 && lstat(name, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* Closing alone would leave the lock with a child forked in the meantime. */
static void unlock_and_close(int descriptor) {
    flock(descriptor, LOCK_UN);
    close(descriptor);
}

/* A partial file that keeps its name once its lock is free has lost its writer. */
static dpamp_status remove_abandoned(const char *partial) {
    int descriptor = open(partial, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) {
        return errno == ENOENT ? DPAMP_OK : system_error("remove", partial);
    }
    bool failed = lock_named(descriptor, partial) && unlink(partial) != 0;
    dpamp_status status = failed ? system_error("remove", partial) : DPAMP_OK;
    unlock_and_close(descriptor);
    return status;
}

/* Always a new file, so that nobody else can hold it open already. */
static dpamp_status create_locked(const char *partial, mode_t mode, dpi_file *file) {
    for (;;) {
        file->descriptor = open(partial, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, mode);
        if (file->descriptor < 0) {
            DPI_TRY(errno == EEXIST ? remove_abandoned(partial)
                                    : system_error("write", file->path));
        } else if (lock_named(file->descriptor, partial)) {
            return DPAMP_OK;
        } else {
            unlock_and_close(file->descriptor);
        }
    }
}

/* Makes the rename durable. The new file is in place whatever happens here, and some file systems
 * cannot flush a folder, so failure is not reported. */
static void flush_folder_of(char *path) {
    int descriptor = open(dirname(path), O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (descriptor >= 0) {
        fsync(descriptor);
        close(descriptor);
    }
}

static dpamp_status choose_mode(const char *path, dpi_file_access access, mode_t *mode) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (*path == '\0' || (exists && !S_ISREG(old.st_mode))) {
        return DPI_FAIL(DPAMP_IO_ERROR, "path", "could not write \"%.300s\": not a regular file",
                        path);
    }
    *mode = access == DPI_FILE_OWNER_ONLY ? 0600 : exists ? (old.st_mode & 0666) | 0600 : 0666;
    return DPAMP_OK;
}

dpamp_status dpi_file_replace(const char *path, dpi_file_access access, dpi_file_writer writer,
                              const void *source) {
    DPI_REQUIRE(path);
    mode_t mode = 0;
    DPI_TRY(choose_mode(path, access, &mode));
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) != NULL ? resolved : path;
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s.partial", target) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return system_error("write", path);
    }

    dpi_file file = {.path = path};
    DPI_TRY(create_locked(partial, mode, &file));
    dpamp_status status = writer(source, &file);
    if (status == DPAMP_OK && (fsync(file.descriptor) != 0 || rename(partial, target) != 0)) {
        status = system_error("write", path);
    }
    if (status == DPAMP_OK) {
        flush_folder_of(partial);
    } else {
        unlink(partial);
    }
    unlock_and_close(file.descriptor);
    return status;
}
