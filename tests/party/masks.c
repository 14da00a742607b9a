#include "party/masks.h"
#include "noise/uniforms.h"
#include "party/party_file.h"
#include "support/frequencies.h"
#include "support/parties.h"

#include <endian.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 4000
};

static bool is_linked(const dpamp_plan *plan, unsigned members) {
    unsigned reached = members & -members;
    for (unsigned before = 0; before != reached;) {
        before = reached;
        for (uint64_t i = 0; i < plan->parties * plan->parties; i++) {
            uint64_t from = i / plan->parties;
            uint64_t to = i % plan->parties;
            if ((reached >> from & members >> to & 1) && dpi_are_neighbours(plan, from, to)) {
                reached |= 1U << to;
            }
        }
    }
    return reached == members;
}

START_TEST(any_honest_parties_are_linked_by_masks) {
    bool is_ever_parted = false;
    for (uint64_t honest = 1; honest <= (uint64_t)_i; honest++) {
        const dpamp_plan plan = {.parties = (uint64_t)_i, .honest_parties = honest};
        for (unsigned members = 1; members < 1U << _i; members++) {
            bool linked = is_linked(&plan, members);
            ck_assert(linked || (uint64_t)__builtin_popcount(members) < honest);
            is_ever_parted |= !linked;
        }
    }
    ck_assert(is_ever_parted == (_i > 3));
}
END_TEST

/* In each of the four bytes. The keys are new in each run, so one failure at 1e-5 is let pass. */
static bool looks_uniform(const uint32_t *words) {
    int misfits = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        double counts[256] = {0};
        double weights[256];
        for (int i = 0; i < WORDS; i++) {
            counts[words[i] >> shift & 255]++;
            weights[i % 256] = 1;
        }
        misfits += !frequencies_fit(counts, weights, 256);
    }
    return misfits < 2;
}

START_TEST(every_sum_short_of_all_is_uniform_and_so_is_its_change) {
    consortium all = enrolled("parties=5 honest_parties=4", WORDS);
    message sent[2][5];
    for (int i = 0; i < all.count; i++) {
        sent[0][i] = answer(reopen(&all, i), 0, WORDS);
        sent[1][i] = answer(all.parties[i], 1, WORDS);
    }
    const unsigned everyone = (1U << all.count) - 1;
    for (unsigned members = 1; members <= everyone; members++) {
        uint32_t sum[WORDS] = {0};
        uint32_t change[WORDS] = {0};
        for (int i = 0; i < all.count; i++) {
            for (int j = 0; j < WORDS && (members >> i & 1); j++) {
                sum[j] += word_of(sent[0][i], j);
                change[j] += word_of(sent[1][i], j) - word_of(sent[0][i], j);
            }
        }
        ck_assert(looks_uniform(sum) == (members != everyone));
        ck_assert(looks_uniform(change) == (members != everyone));
    }
    for (int i = 0; i < all.count; i++) {
        free(sent[0][i].bytes);
        free(sent[1][i].bytes);
    }
    disband(&all);
}
END_TEST

START_TEST(each_kernel_and_any_threads_give_libsodiums_stream) {
    enum {
        COUNT = 70 * DPI_TILE + 3,
        ROOM = 71 * DPI_TILE
    };
    static uint32_t stream[ROOM];
    static uint32_t words[ROOM];
    dpi_mask mask = {.is_subtracted = _i == 1};
    ASSERT_OK(dpi_key_from_seed(5, &mask.key));
    const uint64_t nonce = htole64(7);
    crypto_stream_chacha20((uint8_t *)stream, sizeof stream, (const uint8_t *)&nonce,
                           mask.key.bytes);
    dpamp_context context = dpi_context_or_default(NULL);
    for (int isa = 0; isa <= (int)dpi_best_isa(); isa++) {
        context.isa = (dpi_isa)isa;
        context.threads = 1 + (uint64_t)isa;
        memset(words, 1, sizeof words);
        dpi_masks_apply(&context, &(dpi_masks){&mask, 1}, 7, words, COUNT);
        int wrong = 0;
        for (int i = 0; i < COUNT; i++) {
            uint32_t word = le32toh(stream[(i / 512 * 32 + i % 32) * 16 + i % 512 / 32]);
            wrong += words[i] != 0x01010101 + (mask.is_subtracted ? -word : word);
        }
        ck_assert_int_eq(wrong, 0);
    }
}
END_TEST

static dpamp_key first_mask(const consortium *all, const char *name, uint64_t parameters) {
    dpi_file file;
    dpi_party_header header;
    ASSERT_OK(dpi_file_open(all->paths[0], &file));
    ASSERT_OK(dpi_party_header_read(&file, &header));
    dpi_file_close(&file);
    dpi_consortium agreed;
    dpi_masks masks;
    ASSERT_OK(
        dpi_consortium_describe(name, *all->keys, all->keys_size, all->plan, parameters, &agreed));
    ASSERT_OK(dpi_masks_agree(all->plan, &agreed, *all->keys, 0, header.secret_key, &masks));
    dpamp_key key = masks.items[0].key;
    dpi_masks_free(&masks);
    return key;
}

START_TEST(a_mask_is_bound_to_all_that_was_agreed) {
    consortium all = enrolled("", 1);
    consortium changed = all;
    changed.plan = plan_of_parties("sigma=2");
    dpamp_key keys[5] = {first_mask(&all, "run", 1), first_mask(&all, "nur", 1),
                         first_mask(&all, "run", 2), first_mask(&changed, "run", 1)};
    all.keys[2][0] ^= 1;
    keys[4] = first_mask(&all, "run", 1);
    for (int i = 1; i < COUNT_OF(keys); i++) {
        ck_assert_mem_ne(keys[0].bytes, keys[i].bytes, DPAMP_KEY_BYTES);
    }
    dpamp_plan_free(changed.plan);
    disband(&all);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, any_honest_parties_are_linked_by_masks, 2, 11);
    tcase_add_test(tests, every_sum_short_of_all_is_uniform_and_so_is_its_change);
    tcase_add_loop_test(tests, each_kernel_and_any_threads_give_libsodiums_stream, 0, 2);
    tcase_add_test(tests, a_mask_is_bound_to_all_that_was_agreed);
}
