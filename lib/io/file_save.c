/* Puts a new file in the place of the old one, as dpamp/file.h says. */
#include "io/file.h"
#include "io/file_kind.h"
#include "io/file_partial.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40
};

typedef struct destination {
    const char *path;      /* as it was given, for messages */
    char target[PATH_MAX]; /* the same file, by a name that is no symbolic link */
    char partial[PATH_MAX];
    dpamp_file_kind kind;
    bool exists;
    struct stat old;
    mode_t mode; /* that the new file inherits */
} destination;

static dpamp_status failure(const destination *place, int reason) {
    errno = reason;
    return dpi_file_error("write", place->path);
}

/* realpath() cannot follow a link to a file that does not exist yet. */
static dpamp_status follow_links(destination *place) {
    char next[PATH_MAX];
    for (int links = 0; links <= MOST_LINKS; links++) {
        ssize_t length = readlink(place->target, next, sizeof next);
        if (length <= 0) {
            return DPAMP_OK;
        }
        const char *slash = strrchr(place->target, '/');
        size_t kept = next[0] == '/' || slash == NULL ? 0 : (size_t)(slash + 1 - place->target);
        if (kept + (size_t)length >= sizeof place->target) {
            return failure(place, ENAMETOOLONG);
        }
        memcpy(place->target + kept, next, (size_t)length);
        place->target[kept + (size_t)length] = '\0';
    }
    return failure(place, ELOOP);
}

/* The system follows the path's links here, so any that it forbids is refused. */
static dpamp_status inspect(destination *place) {
    place->exists = stat(place->path, &place->old) == 0;
    if (!place->exists && errno != ENOENT) {
        return failure(place, errno);
    }
    if (*place->path == '\0' || (place->exists && !S_ISREG(place->old.st_mode))) {
        return DPI_FAIL(DPAMP_IO_ERROR, "path", "could not write \"%.300s\": not a regular file",
                        place->path);
    }
    return DPAMP_OK;
}

static dpamp_status locate(const char *path, dpamp_file_kind kind, destination *place) {
    DPI_REQUIRE(path);
    *place = (destination){.path = path, .kind = kind};
    DPI_TRY(inspect(place));
    (void)snprintf(place->target, PATH_MAX, "%s", path); /* It fits, or stat() would have said. */
    DPI_TRY(follow_links(place));
    int length = snprintf(place->partial, PATH_MAX, "%s.partial", place->target);
    return length < PATH_MAX ? DPAMP_OK : failure(place, ENAMETOOLONG);
}

static bool is_secret(dpamp_file_kind kind) {
    return kind == DPAMP_FILE_CHECKPOINT || kind == DPAMP_FILE_PARTY;
}

static bool keeps_identity(const destination *place) {
    return place->exists && !is_secret(place->kind);
}

/* Only a new file can appear atomically, and a ledger's other names would keep the old one. */
static dpamp_status check_replaceable(const destination *place) {
    DPI_TRY(dpi_file_protect_other_kinds(place->path, place->kind));
    bool is_linked = place->exists && place->old.st_nlink > 1;
    if (place->kind == DPAMP_FILE_PARTY && is_linked) {
        return DPI_FAIL(DPAMP_IO_ERROR, "path",
                        "could not write %.300s: its other hard links could make a second message "
                        "for this step; remove them",
                        place->path);
    }
    if (place->kind == DPAMP_FILE_LEDGER && is_linked) {
        return DPI_FAIL(DPAMP_IO_ERROR, "path",
                        "could not write %.300s: its other hard links would miss the new spending; "
                        "make them symbolic links, or copies",
                        place->path);
    }
    return DPAMP_OK;
}

/* Returns the old mode; but a group that has to change gets no more than everyone else has. */
static mode_t inherit_owner(const destination *place, int descriptor) {
    mode_t mode = place->old.st_mode & 0777;
    if (fchown(descriptor, place->old.st_uid, place->old.st_gid) == 0 ||
        fchown(descriptor, (uid_t)-1, place->old.st_gid) == 0) {
        return mode;
    }
    return mode & (~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3);
}

/* On macOS, fsync() leaves the bytes in the drive's cache. Not every file system has the cure. */
static int flush(int descriptor) {
#ifdef F_FULLFSYNC
    if (fcntl(descriptor, F_FULLFSYNC) == 0) {
        return 0;
    }
#endif
    return fsync(descriptor);
}

/* Makes the folder's change durable, and returns 0 or the reason why it could not. Some file
 * systems have no flushing of a folder. */
static int flush_folder(const destination *place) {
    char name[PATH_MAX];
    memcpy(name, place->partial, sizeof name);
    int descriptor = open(dirname(name), O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (descriptor < 0) {
        return errno;
    }
    int reason = flush(descriptor) == 0 || errno == EINVAL ? 0 : errno;
    close(descriptor);
    return reason;
}

dpamp_status dpi_file_make_durable(const char *path) {
    destination place;
    DPI_TRY(locate(path, DPAMP_FILE_OTHER, &place));
    int reason = flush_folder(&place);
    return reason == 0 ? DPAMP_OK : failure(&place, reason);
}

/* The old file is looked at again, since another writer may have held the lock before. A file
 * system without modes refuses fchmod(), which loses nothing. */
static dpamp_status replace(destination *place, dpi_file_writer writer, const void *source,
                            const dpi_file *partial) {
    DPI_TRY(inspect(place));
    if (keeps_identity(place)) {
        place->mode = inherit_owner(place, partial->descriptor);
        /* Until it is in place, another writer must be able to open it for its lock. */
        fchmod(partial->descriptor, place->mode | S_IRUSR | S_IWUSR);
    }
    DPI_TRY(check_replaceable(place));
    DPI_TRY(writer(source, partial));
    bool is_done = flush(partial->descriptor) == 0 && rename(place->partial, place->target) == 0;
    return is_done ? DPAMP_OK : failure(place, errno);
}

dpamp_status dpi_file_save(const char *path, dpamp_file_kind kind, dpi_file_writer writer,
                           const void *source) {
    destination place;
    DPI_TRY(locate(path, kind, &place));
    mode_t mode = place.exists || is_secret(kind) ? 0600 : 0666;
    dpi_file partial = {.path = path};
    DPI_TRY(dpi_partial_create(place.partial, kind, mode, &partial));
    dpamp_status status = replace(&place, writer, source, &partial);
    if (status != DPAMP_OK) {
        unlink(place.partial);
    } else {
        flush_folder(&place); /* The file is in place whatever happens here. */
    }
    if (status == DPAMP_OK && keeps_identity(&place)) {
        fchmod(partial.descriptor, place.mode);
    }
    dpi_partial_close(partial.descriptor);
    return status;
}

static dpamp_status write_text(const void *text, const dpi_file *file) {
    return dpi_file_write(file, text, strlen(text));
}

dpamp_status dpi_file_save_text(const char *path, const char *text) {
    return dpi_file_save(path, dpi_file_kind_of_text(text), write_text, text);
}

dpamp_status dpamp_check_save_path(const char *path, dpamp_file_kind kind) {
    DPI_STANDARD_ARITHMETIC;
    if ((unsigned)kind > DPAMP_FILE_PARTY) {
        return DPI_FAIL(DPAMP_INVALID, "kind", "kind is %d, which names no kind of file",
                        (int)kind);
    }
    destination place;
    DPI_TRY(locate(path, kind, &place));
    DPI_TRY(check_replaceable(&place));
    return dpi_partial_try(place.partial, kind, path);
}
