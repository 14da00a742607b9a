#include "io/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

dpamp_status dpi_file_error(const char *action, const char *path) {
    char reason[128] = "";
    (void)strerror_r(errno, reason, sizeof reason);
    return DPI_FAIL(DPAMP_IO_ERROR, "path", "could not %s %.300s: %s", action, path, reason);
}

dpamp_status dpi_file_open(const char *path, dpi_file *file) {
    DPI_REQUIRE(path);
    *file = (dpi_file){open(path, O_RDONLY | O_CLOEXEC), path};
    return file->descriptor >= 0 ? DPAMP_OK : dpi_file_error("open", path);
}

bool dpi_file_is_blank(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? facts.st_size == 0 : errno == ENOENT;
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
            return dpi_file_error("read", file->path);
        }
    }
    return DPAMP_OK;
}

static dpamp_status read_to_end(const dpi_file *file, uint64_t limit, char **bytes,
                                uint64_t *size) {
    struct stat facts;
    if (fstat(file->descriptor, &facts) != 0) {
        return dpi_file_error("read", file->path);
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

/* A write at the process's limit would raise SIGXFSZ, which ends the host unless it is handled. */
static dpamp_status check_size_limit(const dpi_file *file, uint64_t size) {
    struct rlimit limit;
    off_t offset = lseek(file->descriptor, 0, SEEK_CUR);
    if (offset >= 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        (uint64_t)offset + size > limit.rlim_cur) {
        errno = EFBIG;
        return dpi_file_error("write", file->path);
    }
    return DPAMP_OK;
}

dpamp_status dpi_file_write(const dpi_file *file, const void *bytes, uint64_t size) {
    DPI_TRY(check_size_limit(file, size));
    for (uint64_t done = 0; done < size;) {
        ssize_t count = write(file->descriptor, (const char *)bytes + done, size - done);
        if (count >= 0) {
            done += (uint64_t)count;
        } else if (errno != EINTR) {
            return dpi_file_error("write", file->path);
        }
    }
    return DPAMP_OK;
}
