#include "random/stream.h"
#include "support/test.h"

#include <string.h>

/* The first test vector of RFC 7539, appendix A.1: an all-zero key and nonce. */
START_TEST(keystream_is_chacha20) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_bytes((const uint8_t[DPAMP_KEY_BYTES]){0}, &key));
    dpi_stream stream;
    dpi_stream_open(&stream, &key, 0, 0);
    ck_assert_uint_eq(dpi_stream_u64(&stream), UINT64_C(0x903df1a0ade0b876));
}
END_TEST

START_TEST(a_stream_opened_at_a_block_continues_the_earlier_one) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(1, &key));
    dpi_stream whole;
    dpi_stream part;
    dpi_stream_open(&whole, &key, 7, UINT32_MAX - 2);
    dpi_stream_open(&part, &key, 7, UINT32_MAX + UINT64_C(9));
    for (int i = 0; i < 11 * 16; i++) {
        dpi_stream_u32(&whole);
    }
    for (int i = 0; i < 300; i++) {
        ck_assert_uint_eq(dpi_stream_u32(&whole), dpi_stream_u32(&part));
    }
}
END_TEST

/* Without rejection, a bound of 3 * 2^30 would give the multiples of 3 half of the draws. */
START_TEST(bounded_draws_have_no_modulo_bias) {
    dpamp_key key;
    ASSERT_OK(dpi_key_from_seed(2, &key));
    dpi_stream stream;
    dpi_stream_open(&stream, &key, 0, 0);
    int multiples = 0;
    for (int i = 0; i < 30000; i++) {
        multiples += dpi_stream_below(&stream, 3U << 30) % 3 == 0;
    }
    ASSERT_BETWEEN(multiples, 10000 - 400, 10000 + 400);
}
END_TEST

START_TEST(derived_keys_depend_on_parent_plan_and_purpose) {
    dpamp_key parents[2];
    ASSERT_OK(dpi_key_from_system(&parents[0]));
    ASSERT_OK(dpi_key_from_system(&parents[1]));
    const uint8_t hashes[2][DPAMP_PLAN_HASH_BYTES] = {{0}, {[31] = 1}};
    dpamp_key first = dpi_key_derive(&parents[0], hashes[0], "noise");
    dpamp_key others[] = {dpi_key_derive(&parents[1], hashes[0], "noise"),
                          dpi_key_derive(&parents[0], hashes[1], "noise"),
                          dpi_key_derive(&parents[0], hashes[0], "batches")};
    for (int i = 0; i < COUNT_OF(others); i++) {
        ck_assert_mem_ne(first.bytes, others[i].bytes, DPAMP_KEY_BYTES);
    }
}
END_TEST

START_TEST(a_key_survives_export_and_import) {
    dpamp_key *key = NULL;
    dpamp_key *imported = NULL;
    uint8_t bytes[DPAMP_KEY_BYTES];
    ASSERT_OK(dpamp_key_create(&key));
    ASSERT_OK(dpamp_key_export(key, bytes, dpamp_key_bytes()));
    ASSERT_FAILS(dpamp_key_import(bytes, 16, &imported), DPAMP_INVALID, "size is 16");
    ASSERT_OK(dpamp_key_import(bytes, sizeof bytes, &imported));
    ck_assert_mem_eq(key->bytes, imported->bytes, sizeof key->bytes);
    dpamp_key_free(key);
    dpamp_key_free(imported);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, keystream_is_chacha20);
    tcase_add_test(tests, a_stream_opened_at_a_block_continues_the_earlier_one);
    tcase_add_test(tests, bounded_draws_have_no_modulo_bias);
    tcase_add_test(tests, derived_keys_depend_on_parent_plan_and_purpose);
    tcase_add_test(tests, a_key_survives_export_and_import);
}
