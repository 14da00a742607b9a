#include "plan/plan.h"

#include "base/limits.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

dpamp_status dpi_plan_set_curve(dpamp_plan *plan, const dpi_curve *curve) {
    dpi_curve *copy = NULL;
    if (curve != NULL) {
        copy = DPI_NEW(dpi_curve, 1);
        if (copy == NULL) {
            return DPAMP_OUT_OF_MEMORY;
        }
        *copy = *curve;
    }
    dpi_free(plan->curve);
    plan->curve = copy;
    return DPAMP_OK;
}

/* Replaces a list that points into another plan by a copy. After a failure it is empty. */
static bool own_list(dpi_number_list *list) {
    dpi_number_list borrowed = *list;
    *list = (dpi_number_list){0};
    return dpi_number_list_replace(list, borrowed.values, borrowed.count) == DPAMP_OK;
}

dpamp_status dpamp_plan_copy(const dpamp_plan *plan, dpamp_plan **copy) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    DPI_REQUIRE(copy);
    dpamp_plan *created = DPI_NEW(dpamp_plan, 1);
    if (created == NULL) {
        return DPAMP_OUT_OF_MEMORY;
    }
    uint64_t segments = plan->split.segment_count;
    *created = *plan;
    created->strategy = NULL;
    created->curve = NULL;
    created->split.segments = segments > 0 ? DPI_NEW(dpi_segment, segments) : NULL;
    bool has_lists = own_list(&created->sigmas.list);
    has_lists &= own_list(&created->clipping.weights);
    has_lists &= own_list(&created->clipping.scales);
    if (!has_lists || (segments > 0 && created->split.segments == NULL) ||
        dpi_plan_set_curve(created, plan->curve) != DPAMP_OK ||
        dpi_strategy_copy(plan->strategy, &created->strategy) != DPAMP_OK) {
        dpamp_plan_free(created);
        return DPAMP_OUT_OF_MEMORY;
    }
    if (segments > 0) {
        memcpy(created->split.segments, plan->split.segments, segments * sizeof(dpi_segment));
    }
    *copy = created;
    return DPAMP_OK;
}

dpamp_status dpi_guarantee_check(const dpi_guarantee *guarantee) {
    DPI_TRY(dpi_check_range("epsilon", guarantee->epsilon, 0, DPI_MAX_EPSILON));
    DPI_TRY(dpi_check_open_range("delta", guarantee->delta, 0, 1));
    if (guarantee->method == DPAMP_METHOD_AUTO) {
        return DPI_FAIL(DPAMP_INVALID, "method", "method is \"auto\", but must be the one used");
    }
    return DPAMP_OK;
}

dpamp_status dpi_plan_check_sigma(const dpamp_plan *plan) {
    if (plan->sigma > 0) {
        return DPAMP_OK;
    }
    return DPI_FAIL(DPAMP_INVALID, "sigma", "the plan has no sigma: set one, or calibrate it");
}

dpamp_status dpamp_plan_check_runnable(const dpamp_plan *plan) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    const char *const names[] = {"sigma", "divisor", "partition"};
    const char *const needs[] = {"a sigma", "the number of records or a divisor",
                                 "a partition of the parameters"};
    const bool is_lacking[] = {plan->sigma == 0,
                               plan->divisor_kind == DPAMP_DIVISOR_CONSTANT && plan->divisor == 0,
                               dpi_split_is_used(&plan->split) && plan->split.segment_count == 0};
    const char *blamed = NULL;
    char list[120] = "";
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (is_lacking[i]) {
            size_t used = strlen(list);
            (void)snprintf(list + used, sizeof list - used, "%s%s", used > 0 ? ", and " : "",
                           needs[i]);
            blamed = blamed != NULL ? blamed : names[i];
        }
    }
    if (blamed != NULL) {
        return DPI_FAIL(DPAMP_INVALID, blamed, "the plan cannot be run, since it lacks %s", list);
    }
    return DPAMP_OK;
}

void dpamp_plan_free(dpamp_plan *plan) {
    if (plan != NULL) {
        dpamp_strategy_free(plan->strategy);
        dpi_free(plan->split.segments);
        dpi_free(plan->sigmas.list.values);
        dpi_free(plan->clipping.weights.values);
        dpi_free(plan->clipping.scales.values);
        dpi_free(plan->curve);
    }
    dpi_free(plan);
}

const char *dpamp_plan_schedule(const dpamp_plan *plan) {
    return plan != NULL ? plan->schedule->name : NULL;
}

uint64_t dpamp_plan_steps(const dpamp_plan *plan) {
    return plan != NULL ? plan->shape.steps * plan->shape.epochs : 0;
}

uint64_t dpamp_plan_epochs(const dpamp_plan *plan) {
    return plan != NULL ? plan->shape.epochs : 0;
}

double dpamp_plan_rate(const dpamp_plan *plan) {
    return plan != NULL ? plan->shape.rate : 0;
}

double dpamp_plan_participations(const dpamp_plan *plan) {
    DPI_STANDARD_ARITHMETIC;
    if (plan == NULL) {
        return 0;
    }
    const dpi_shape *shape = &plan->shape;
    return plan->schedule->has_exact_participations
               ? (double)shape->participations + shape->extra_chance
               : shape->rate * (double)shape->steps;
}

double dpamp_plan_batch_size(const dpamp_plan *plan) {
    DPI_STANDARD_ARITHMETIC;
    return plan != NULL ? (double)plan->records * plan->shape.rate : 0;
}

uint64_t dpamp_plan_records(const dpamp_plan *plan) {
    return plan != NULL ? plan->records : 0;
}

double dpamp_plan_sigma(const dpamp_plan *plan) {
    return plan != NULL ? plan->sigma : 0;
}

double dpamp_plan_clip_norm(const dpamp_plan *plan) {
    return plan != NULL ? plan->clip_norm : 0;
}

const dpamp_strategy *dpamp_plan_strategy(const dpamp_plan *plan) {
    return plan != NULL ? plan->strategy : NULL;
}

uint64_t dpamp_plan_separation(const dpamp_plan *plan) {
    return plan != NULL ? plan->shape.separation : 0;
}

dpamp_release dpamp_plan_release(const dpamp_plan *plan) {
    return plan != NULL ? plan->release : DPAMP_RELEASE_FLOAT;
}

dpamp_dummy_law dpamp_plan_dummy_law(const dpamp_plan *plan) {
    return plan != NULL ? plan->dummies.kind : DPAMP_DUMMIES_NONE;
}

double dpamp_plan_dummy_mean(const dpamp_plan *plan) {
    return plan != NULL ? plan->dummies.mean : 0;
}

double dpamp_plan_dummy_shape(const dpamp_plan *plan) {
    return plan != NULL ? plan->dummies.shape : 0;
}

uint64_t dpamp_plan_max_batch(const dpamp_plan *plan) {
    return plan != NULL ? plan->max_batch : 0;
}

uint64_t dpamp_plan_honest_parties(const dpamp_plan *plan) {
    return plan != NULL ? plan->honest_parties : 0;
}

uint64_t dpamp_plan_parts(const dpamp_plan *plan) {
    return plan != NULL ? plan->split.parts : 0;
}

double dpamp_plan_keep_probability(const dpamp_plan *plan) {
    return plan != NULL ? plan->split.keep_probability : 0;
}

dpamp_divisor dpamp_plan_divisor_kind(const dpamp_plan *plan) {
    return plan != NULL ? plan->divisor_kind : DPAMP_DIVISOR_CONSTANT;
}

double dpamp_plan_divisor(const dpamp_plan *plan) {
    return plan != NULL ? plan->divisor : 0;
}

dpamp_status dpamp_plan_guarantee(const dpamp_plan *plan, double *epsilon, double *delta,
                                  dpamp_method *method) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(plan);
    if (plan->guarantee.delta == 0) {
        return DPI_FAIL(DPAMP_INVALID, "plan", "the plan records no guarantee: calibrate it");
    }
    if (epsilon != NULL) {
        *epsilon = plan->guarantee.epsilon;
    }
    if (delta != NULL) {
        *delta = plan->guarantee.delta;
    }
    if (method != NULL) {
        *method = plan->guarantee.method;
    }
    return DPAMP_OK;
}
