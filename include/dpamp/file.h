/** @file
 * What the calls that save a plan, a ledger, a tally, a checkpoint or a party have in common.
 *
 * - A file of one of these kinds is never replaced by another kind: that is ::DPAMP_INVALID.
 * - A symbolic link is followed, even to a file that does not exist yet.
 * - The new content is written in full to `NAME.partial`, which then takes the file's place
 *   atomically. It keeps the file's mode, and its owner and group where the system allows that.
 * - Saves to one name take turns, by a lock on `NAME.partial`. On a file system without locks, a
 *   save that meets another is refused.
 * - Other hard links keep the old content. So a ledger or party that has any is refused.
 * - A checkpoint or party holds secrets, so it is always a new file that only its owner can read.
 */
#ifndef DPAMP_FILE_H
#define DPAMP_FILE_H

#include <dpamp/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/** What a file holds. */
typedef enum dpamp_file_kind {
    DPAMP_FILE_OTHER = 0,      /**< Nothing that this library saves. */
    DPAMP_FILE_PLAN = 1,       /**< From dpamp_plan_save(). */
    DPAMP_FILE_LEDGER = 2,     /**< From dpamp_accountant_save(). */
    DPAMP_FILE_TALLY = 3,      /**< From dpamp_tally_save(). */
    DPAMP_FILE_CHECKPOINT = 4, /**< From dpamp_run_save(). */
    DPAMP_FILE_PARTY = 5       /**< From dpamp_party_enrol(). */
} dpamp_file_kind;

/** Fails as saving a file of this kind at `path` would, but changes no file. Call it before long
 * work. It cannot foresee a full disk. */
DPAMP_API dpamp_status dpamp_check_save_path(const char *path, dpamp_file_kind kind);

#ifdef __cplusplus
}
#endif

#endif
