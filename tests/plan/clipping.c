/* The kinds of clipping as settings of a plan. */
#include "support/test.h"

#include <stdio.h>
#include <string.h>

static dpamp_status read_plan(const char *clipping, const char *others, dpamp_plan **plan) {
    char text[512];
    int size = snprintf(text, sizeof text,
                        "{'format': 'dpamp-plan', 'version': 2, 'schedule': 'poisson', 'steps': 9, "
                        "'rate': 0.1, 'sigma': 1, 'clipping': {%s}%s}",
                        clipping, others);
    for (char *quote = strchr(text, '\''); quote != NULL; quote = strchr(quote, '\'')) {
        *quote = '"';
    }
    return dpamp_plan_from_json(text, size, plan);
}

#define ADAPTIVE "'quantile': 0.5, 'rate': 0.2, 'vote_share': 0.01"

/* Each differs from every other. */
static const char *const settings[] = {
    "",
    "'weights': [1, 2]",
    "'weights': [2, 1]",
    "'scales': [1, 2]",
    "'scales': [1]",
    "'stability': 0.01",
    ADAPTIVE,
    "'quantile': 0.6, 'rate': 0.2, 'vote_share': 0.01",
    "'quantile': 0.5, 'rate': 0.3, 'vote_share': 0.01",
    "'quantile': 0.5, 'rate': 0.2, 'vote_share': 0.02",
};

static void hash_and_free(dpamp_plan *plan, uint8_t *hash) {
    ASSERT_OK(dpamp_plan_hash(plan, hash, DPAMP_PLAN_HASH_BYTES));
    dpamp_plan_free(plan);
}

START_TEST(each_setting_has_its_own_hash_and_survives_json_and_a_builder) {
    uint8_t hashes[COUNT_OF(settings)][DPAMP_PLAN_HASH_BYTES];
    for (int i = 0; i < COUNT_OF(settings); i++) {
        dpamp_plan *plan = NULL;
        dpamp_builder *builder = NULL;
        char *text = NULL;
        uint8_t again[DPAMP_PLAN_HASH_BYTES];
        ASSERT_OK(read_plan(settings[i], "", &plan));
        ASSERT_OK(dpamp_builder_from_plan(plan, &builder));
        hash_and_free(plan, hashes[i]);
        ASSERT_OK(dpamp_builder_build(builder, &plan));
        ASSERT_OK(dpamp_plan_to_json(plan, &text));
        dpamp_plan_free(plan);
        ASSERT_OK(dpamp_plan_from_json(text, strlen(text), &plan));
        hash_and_free(plan, again);
        for (int other = 0; other <= i; other++) {
            ck_assert((memcmp(again, hashes[other], sizeof again) == 0) == (other == i));
        }
        dpamp_buffer_free(text);
        dpamp_builder_free(builder);
    }
}
END_TEST

START_TEST(each_setting_has_a_getter) {
    dpamp_plan *plan = NULL;
    ASSERT_OK(read_plan("'weights': [3, 4], 'scales': [5], 'stability': 6", "", &plan));
    ck_assert(dpamp_plan_clip_groups(plan) == 2 && dpamp_plan_clip_group_weight(plan, 1) == 4);
    ck_assert(dpamp_plan_clip_scales(plan) == 1 && dpamp_plan_clip_scale(plan, 0) == 5);
    ck_assert(dpamp_plan_clip_group_weight(plan, 2) == 0 && dpamp_plan_clip_scale(plan, 1) == 0);
    ck_assert(dpamp_plan_clip_stability(plan) == 6 && dpamp_plan_clip_quantile(plan) == 0);
    dpamp_plan_free(plan);
    ASSERT_OK(read_plan("'weights': [7], " ADAPTIVE, "", &plan));
    ck_assert(dpamp_plan_clip_groups(plan) == 1 && dpamp_plan_clip_group_weight(plan, 0) == 1);
    ck_assert(dpamp_plan_clip_quantile(plan) == 0.5 && dpamp_plan_clip_rate(plan) == 0.2);
    ck_assert(dpamp_plan_clip_vote_share(plan) == 0.01 && dpamp_plan_clip_scales(plan) == 0);
    dpamp_plan_free(plan);
}
END_TEST

static const struct {
    const char *clipping;
    const char *others;
    dpamp_status status;
    const char *words;
} refusals[] = {
    {"'weights': [1, 0]", "", DPAMP_INVALID, "clip_groups[1] is 0"},
    {"'weights': [1, 'a']", "", DPAMP_INVALID, "weights"},
    {"'scales': [1e10]", "", DPAMP_INVALID, "scales"},
    {"'scales': 1", "", DPAMP_INVALID, "scales"},
    {"'stability': -1", "", DPAMP_INVALID, "automatic_clipping is -1"},
    {"'gamma': 1", "", DPAMP_INVALID, "gamma"},
    {"'rate': 0.2", "", DPAMP_INVALID, "quantile"},
    {"'quantile': 1, 'rate': 0.2, 'vote_share': 0.01", "", DPAMP_INVALID, "quantile is 1"},
    {"'quantile': 0.5, 'rate': 2, 'vote_share': 0.01", "", DPAMP_INVALID, "rate is 2"},
    {"'quantile': 0.5, 'rate': 0.2, 'vote_share': 0", "", DPAMP_INVALID, "vote_share is 0"},
    {ADAPTIVE ", 'stability': 1", "", DPAMP_INVALID, "with automatic"},
    {ADAPTIVE ", 'scales': [1]", "", DPAMP_INVALID, "with a schedule"},
    {ADAPTIVE, ", 'submodels': 2", DPAMP_UNSUPPORTED, "shared_fraction is 0"},
    {ADAPTIVE, ", 'submodels': 2, 'shared_fraction': 0.01", DPAMP_UNSUPPORTED, "vote_share"},
};

START_TEST(a_bad_setting_is_refused_by_name) {
    dpamp_plan *plan = NULL;
    ASSERT_FAILS(read_plan(refusals[_i].clipping, refusals[_i].others, &plan), refusals[_i].status,
                 refusals[_i].words);
}
END_TEST

START_TEST(too_long_a_list_is_refused_before_it_is_read) {
    dpamp_builder *builder = NULL;
    ASSERT_OK(dpamp_builder_create("poisson", 1, &builder));
    ASSERT_FAILS(dpamp_builder_set_clip_groups(builder, NULL, 10001), DPAMP_OVER_LIMIT, "groups");
    ASSERT_FAILS(dpamp_builder_set_clip_schedule(builder, NULL, 100001), DPAMP_OVER_LIMIT,
                 "scales");
    dpamp_builder_free(builder);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_setting_has_its_own_hash_and_survives_json_and_a_builder);
    tcase_add_test(tests, each_setting_has_a_getter);
    tcase_add_loop_test(tests, a_bad_setting_is_refused_by_name, 0, COUNT_OF(refusals));
    tcase_add_test(tests, too_long_a_list_is_refused_before_it_is_read);
}
