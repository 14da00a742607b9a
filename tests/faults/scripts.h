/* Between them, these make every public call that returns a status. */
#ifndef TESTS_FAULTS_SCRIPTS_H
#define TESTS_FAULTS_SCRIPTS_H

#include "faults/sweep.h"
#include "support/sampled_plan.h"

/* scripts_plan.c */
void make_keys(scene *s);
void make_strategies(scene *s);
void build_unbanded_plans(scene *s);
void build_a_padded_plan(scene *s);
void build_split_plans(scene *s);
void save_a_plan(scene *s);

/* scripts_account.c */
void query_poisson(scene *s);
void query_each_recipe(scene *s);
void draw_curves(scene *s);
void keep_a_ledger(scene *s);
void compose_plds(scene *s);
void query_by_monte_carlo(scene *s);
void share_out_a_tally(scene *s);
void search_for_a_plan(scene *s);
void search_for_padding(scene *s);

/* scripts_party.c */
void train_as_parties(scene *s);

/* scripts_people.c */
void account_for_people(scene *s);
void run_on_groups(scene *s);
void run_on_people(scene *s);

/* scripts_report.c */
void audit_a_run(scene *s);
void certify_a_curve(scene *s);
void write_a_report(scene *s);

/* scripts_search.c */
void search_for_noise(scene *s);

/* scripts_tensors.c */
void run_on_tensors(scene *s);

/* scripts_train.c */
void sample_each_schedule(scene *s);
void pad_batches(scene *s);
void clip_and_add_noise(scene *s);
void draw_a_large_epoch(scene *s);
void run_and_resume(scene *s);
void run_split_models(scene *s);

/* scripts_layers.c */
void run_on_layers(scene *s);

/* Replaces the scene's plan. */
void use_plan(scene *s, sampled_settings settings);

/* Makes the scene's plan one of 6 parameters: 2 shared, and 2 for each part. */
void use_split_plan(scene *s, bool has_dropout);

#endif
