#include "faults/scripts.h"

void use_plan(scene *s, sampled_settings settings) {
    dpamp_plan_free(s->plan);
    s->plan = sampled_plan(settings);
}

void make_keys(scene *s) {
    CALL(dpamp_context_set_threads, NEED(s->context), 2);
    CALL(dpamp_context_set_memory_limit, NEED(s->context), UINT64_C(1) << 30);
    CALL(dpamp_context_set_work, NEED(s->context), 2);
    CALL(dpamp_context_set_stop, NEED(s->context), NULL, NULL);
    CALL(dpamp_key_create, NEED(&s->key));
    DROP(key, s->key);
    CALL(dpamp_key_from_seed, 1, NEED(&s->key));
    CALL(dpamp_key_export, NEED(s->key), NEED(s->out.bytes), DPAMP_KEY_BYTES);
    DROP(key, s->key);
    CALL(dpamp_key_import, NEED(s->out.bytes), DPAMP_KEY_BYTES, NEED(&s->key));
}

void make_strategies(scene *s) {
    static const double coefficients[] = {3, 2, 1};
    CALL(dpamp_strategy_from_coefficients, NEED(coefficients), 3, NEED(&s->strategy));
    CALL(dpamp_strategy_noise_bytes, NEED(s->strategy), 10, NEED(&s->out.count));
    DROP(strategy, s->strategy);
    CALL(dpamp_strategy_from_decay, 0.1, 300, NEED(&s->strategy));
    CALL(dpamp_strategy_error, NEED(s->strategy), 5000, &s->out.numbers[0], &s->out.numbers[1]);
    DROP(strategy, s->strategy);
    CALL(dpamp_strategy_optimize, s->context, 64, 4, NEED(&s->strategy));
    CALL(dpamp_strategy_column, NEED(s->strategy), 0, NEED(s->out.numbers), 4);
}

static void plan_with_strategy(scene *s, const char *schedule, uint64_t separation) {
    CALL(dpamp_strategy_error, NEED(s->strategy), 50, &s->out.numbers[0], &s->out.numbers[1]);
    CALL(dpamp_builder_create, NEED(schedule), 12, NEED(&s->builder));
    CALL(dpamp_builder_set_participations, NEED(s->builder), 3);
    CALL(dpamp_builder_set_strategy, NEED(s->builder), NEED(s->strategy));
    CALL(dpamp_builder_set_separation, NEED(s->builder), separation);
    CALL(dpamp_builder_set_release, NEED(s->builder), DPAMP_RELEASE_EXACT);
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
    CALL(dpamp_plan_to_json, NEED(s->plan), NEED(&s->text));
    CALL(dpamp_plan_from_json, NEED(s->text), scene_text_size(s), NEED(&s->new_plan));
    DROP(buffer, s->text);
    DROP(plan, s->new_plan);
    DROP(plan, s->plan);
    DROP(builder, s->builder);
}

void build_unbanded_plans(scene *s) {
    static const uint64_t lag = 2;
    static const double weights[] = {0.5, 0.2};
    CALL(dpamp_strategy_from_taps, NEED(&lag), NEED(weights), 1, NEED(&s->strategy));
    CALL(dpamp_strategy_taps, NEED(s->strategy), NEED(&s->out.count), NEED(s->out.numbers), 1);
    plan_with_strategy(s, "minsep-allocation", 2);
    plan_with_strategy(s, "poisson", 1);
    DROP(strategy, s->strategy);
    CALL(dpamp_strategy_from_buffers, NEED(weights), NEED(weights), 2, NEED(&s->strategy));
    CALL(dpamp_strategy_buffers, NEED(s->strategy), NEED(s->out.numbers), NEED(s->out.numbers + 2),
         2);
    plan_with_strategy(s, "fixed", 4);
    static const char *const names[] = {"schedule", "steps", "rate", "bands", "clip_scales"};
    static const char *const values[] = {"fixed", "8", "1/4", "2", "1:2,3"};
    CALL(dpamp_builder_from_settings, s->context, NEED(names), NEED(values), 5, NEED(&s->builder));
    CALL(dpamp_builder_set_loss_bound, NEED(s->builder), 5);
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
    CALL(dpamp_plan_setting, NEED(s->plan), NEED(names[4]), NEED(&s->text));
}

static void save_and_load(scene *s) {
    DROP(buffer, s->text);
    DROP(plan, s->new_plan);
    CALL(dpamp_plan_to_json, NEED(s->plan), NEED(&s->text));
    CALL(dpamp_plan_from_json, NEED(s->text), scene_text_size(s), NEED(&s->new_plan));
    DROP(plan, s->new_plan);
    CALL(dpamp_plan_copy, NEED(s->plan), NEED(&s->new_plan));
    DROP(plan, s->new_plan);
    CALL(dpamp_plan_save, NEED(s->plan), NEED(s->path));
    CALL(dpamp_check_save_path, NEED(s->path), DPAMP_FILE_PLAN);
    CALL(dpamp_plan_load, NEED(s->path), NEED(&s->new_plan));
    CALL(dpamp_plan_hash, NEED(s->new_plan), NEED(s->out.bytes), DPAMP_PLAN_HASH_BYTES);
}

static void plan_by_epochs(scene *s) {
    DROP(builder, s->builder);
    DROP(plan, s->plan);
    CALL(dpamp_builder_from_epochs, NEED("minsep-allocation"), 100, 20, 2, NEED(&s->builder));
    CALL(dpamp_builder_set_batch_size, NEED(s->builder), 30);
    CALL(dpamp_builder_set_sigma, NEED(s->builder), 2);
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
    CALL(dpamp_plan_largest_batch, NEED(s->plan), 1e-3, NEED(&s->out.count));
    CALL(dpamp_plan_step_sigma, NEED(s->plan), 3, NEED(s->out.numbers));
    CALL(dpamp_plan_check_runnable, NEED(s->plan));
    CALL(dpamp_builder_set_sigma_decay, NEED(s->builder), 0.9);
    static const double sigmas[] = {3, 3, 3, 2, 2, 2, 1, 1, 1, 1};
    DROP(builder, s->builder);
    DROP(plan, s->plan);
    CALL(dpamp_builder_from_epochs, NEED("poisson"), 100, 25, 2.5, NEED(&s->builder));
    CALL(dpamp_builder_set_sigmas, NEED(s->builder), NEED(sigmas), 10);
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
    save_and_load(s);
}

void build_a_padded_plan(scene *s) {
    CALL(dpamp_strategy_from_decay, 0.1, 3, NEED(&s->strategy));
    CALL(dpamp_builder_create, NEED("cyclic-poisson"), 12, NEED(&s->builder));
    CALL(dpamp_builder_set_rate, NEED(s->builder), 0.25);
    CALL(dpamp_builder_set_records, NEED(s->builder), 100);
    CALL(dpamp_builder_set_clip_norm, NEED(s->builder), 2);
    CALL(dpamp_builder_set_strategy, NEED(s->builder), NEED(s->strategy));
    CALL(dpamp_builder_set_dummies, NEED(s->builder), DPAMP_DUMMIES_NEGATIVE_BINOMIAL, 8, 3);
    CALL(dpamp_builder_set_honest_parties, NEED(s->builder), 2);
    CALL(dpamp_builder_set_max_batch, NEED(s->builder), 40);
    CALL(dpamp_builder_set_observable_counts, NEED(s->builder), true);
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
    DROP(builder, s->builder);
    CALL(dpamp_builder_from_plan, NEED(s->plan), NEED(&s->builder));
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->new_plan));
    plan_by_epochs(s);
}

void use_split_plan(scene *s, bool has_dropout) {
    DROP(plan, s->plan);
    DROP(builder, s->builder);
    CALL(dpamp_builder_create, NEED("allocation"), 4, NEED(&s->builder));
    CALL(dpamp_builder_set_participations, NEED(s->builder), 2);
    CALL(dpamp_builder_set_epochs, NEED(s->builder), 2);
    CALL(dpamp_builder_set_sigma, NEED(s->builder), 2);
    CALL(dpamp_builder_set_divisor, NEED(s->builder), DPAMP_DIVISOR_CONSTANT, 4);
    if (has_dropout) {
        CALL(dpamp_builder_set_dropout, NEED(s->builder), 2, 0.5);
    } else {
        CALL(dpamp_builder_set_submodels, NEED(s->builder), 2);
    }
    CALL(dpamp_builder_set_shared_fraction, NEED(s->builder), 0.5);
    for (int64_t i = 0; i < 6; i++) {
        CALL(dpamp_builder_append_part, NEED(s->builder), 1, i % 3 - 1);
    }
    CALL(dpamp_builder_build, NEED(s->builder), NEED(&s->plan));
}

void build_split_plans(scene *s) {
    for (int has_dropout = 0; has_dropout < 2; has_dropout++) {
        use_split_plan(s, has_dropout);
        save_and_load(s);
    }
}

void save_a_plan(scene *s) {
    CALL(dpamp_plan_load, NEED(TESTS_FOLDER "/samples/plan-1.json"), NEED(&s->plan));
    save_and_load(s);
    CALL(dpamp_plan_guarantee, NEED(s->plan), &s->out.numbers[0], &s->out.numbers[1],
         &s->out.method);
    CALL(dpamp_method_from_name, NEED("rdp"), NEED(&s->out.method));
}
