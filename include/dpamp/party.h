/** @file
 * Several parties train one model, and trust no server.
 *
 * The plan has the settings "parties" and "honest_parties". In each step every party runs on its
 * own records, and gives a message: its clipped sum plus its share of the noise, under masks that
 * cancel only in the total of all. The server adds the messages, and gets the update.
 *
 * A party keeps all its state in one file, which serves one run. Two different messages for one
 * step would reveal the difference of two sums. So a message is given out only once that file holds
 * it, and never made again. The file is as secret as the data. Never copy it, or restore it from a
 * backup.
 */
#ifndef DPAMP_PARTY_H
#define DPAMP_PARTY_H

#include <dpamp/tensors.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The size of a party's public key. */
#define DPAMP_PUBLIC_KEY_BYTES 32

/** One party in one run. */
typedef struct dpamp_party dpamp_party;

/** What adds up the parties' messages. It holds no secret. */
typedef struct dpamp_server dpamp_server;

/** Creates a party's file at `path` with a new pair of keys, unless it exists, and writes its
 * public key. `size` must be ::DPAMP_PUBLIC_KEY_BYTES. */
DPAMP_API dpamp_status dpamp_party_enrol(const char *path, uint8_t *public_key, uint64_t size);

/** Opens an enrolled party, at the first step for which it has made no message.
 *
 * `name` is any text that names the run. `public_keys` has those of all the plan's parties in
 * `size` bytes, in one order for all. They must come by a way that the server cannot change. The
 * other arguments are as for dpamp_run_create(), and `records` counts this party's own. The options
 * must name the data, by a fingerprint, ids or owners, and give no range or slice.
 *
 * The first call binds the file to these arguments, and later calls must give the same. */
DPAMP_API dpamp_status dpamp_party_open(const char *path, const char *name,
                                        const uint8_t *public_keys, uint64_t size,
                                        const dpamp_plan *plan, uint64_t records,
                                        uint64_t parameters, const dpamp_run_options *options,
                                        dpamp_party **party);

/** Wipes and frees a party and its run. The file stays. */
DPAMP_API void dpamp_party_free(dpamp_party *party);

/** Returns the party's run, which lasts as long as the party; NULL for NULL. Draw batches and
 * accumulate with it as with any other. It refuses its own releases and checkpoints. */
DPAMP_API dpamp_run *dpamp_party_run(dpamp_party *party);

/** Ends the run's present step: makes its message, with the loss if the plan has a loss bound, and
 * stores that and the run's state durably. `sums` is NULL for the run's own, or else all the
 * parameters' as for dpamp_run_release().
 *
 * After ::DPAMP_IO_ERROR, calling it again stores the same message. If another handle has made this
 * step's message first, this one is refused: open the party again. */
DPAMP_API dpamp_status dpamp_party_release(dpamp_party *party, dpamp_type sums_type,
                                           const void *sums);

/** Gives the `size` bytes of the last message stored, if it is that of `step`. They last until the
 * next release, and may be sent any number of times. Any other step is refused. */
DPAMP_API dpamp_status dpamp_party_message(const dpamp_party *party, uint64_t step,
                                           const void **message, uint64_t *size);

/** Starts a server that awaits the messages of `step`. The name, the keys, the plan and the number
 * of parameters are the parties'. It holds 4 bytes for each parameter. `context` may be NULL.
 *
 * A party keeps only its last message. So store the model and its step before asking for that
 * step's messages, and after a crash start from those. */
DPAMP_API dpamp_status dpamp_server_create(const dpamp_context *context, const char *name,
                                           const uint8_t *public_keys, uint64_t size,
                                           const dpamp_plan *plan, uint64_t parameters,
                                           uint64_t step, dpamp_server **server);

/** Frees a server. */
DPAMP_API void dpamp_server_free(dpamp_server *server);

/** Adds one party's message of `size` bytes. It refuses one that is damaged, of another plan, run,
 * length or step, or that party's second. It cannot tell who sent it. */
DPAMP_API dpamp_status dpamp_server_add(dpamp_server *server, const void *message, uint64_t size);

/** Once every party's message has been added: writes the update of all parameters, which is the
 * noisy sum over the plan's divisor, and awaits the next step. `loss` is NULL, or if the plan has a
 * loss bound may receive the step's noisy loss. */
DPAMP_API dpamp_status dpamp_server_release(dpamp_server *server, dpamp_type update_type,
                                            void *update, double *loss);

#ifdef __cplusplus
}
#endif

#endif
