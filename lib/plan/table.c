/* Setting and getting by name, the JSON, the hash, the command's flags, Python's keywords and the
 * manual all come from this table.
 *
 * Keys and checkpoints depend on the hash, so the rows keep their order and their entries. A new
 * row goes last. The hash leaves it out at its default, so stored plans keep theirs. */
#include "plan/table.h"

#include "base/limits.h"
#include "plan/hooks.h"

#include <dpamp/settings.h>
#include <string.h>

/* A setting with one name, for users, in the JSON and in the hash. */
#define NAMED(text) .name = (text), .key = (text), .entry = (text)
#define HOLDS(kind, field) .type = (kind), .member = offsetof(dpamp_plan, field)
#define FROM(from, to) .least = (double)(from), .most = (double)(to)
#define IN(object, member_key) .group = (object), .key = (member_key)
#define DEFAULT(value, text) .initial = (value), .help = text " The default is " #value "."

/* Squares and quotients of scales stay far from overflow, even times these ratios. */
#define SCALE FROM(1e-30, 1e30)
#define RATIO FROM(1e-9, 1e9)

// clang-format off
const dpi_setting DPI_SETTINGS[] = {
    {NAMED("schedule"), .type = DPI_WORD, .is_always_stated = true,
     .get = dpi_get_schedule, .hashed = dpi_get_schedule,
     .placeholder = "NAME", .help = "How records are drawn; dpamp --help lists the names."},
    {NAMED("steps"), HOLDS(DPI_COUNT, shape.steps), FROM(0, DPI_MAX_STEPS),
     .is_always_stated = true,
     .placeholder = "T", .help = "The number of steps. Without it, they are counted from the "
                                 "records, the batch size and the epochs."},
    {NAMED("epochs"), HOLDS(DPI_COUNT, shape.epochs), FROM(1, DPI_MAX_STEPS), .initial = 1,
     .hashed = dpi_hashed_epochs,
     .placeholder = "E", .help = "Without steps: how often the run goes over the records, such as "
                                 "2.5. With steps: how often allocation repeats them."},
    {NAMED("rate"), HOLDS(DPI_NUMBER, shape.rate), FROM(0, 1), .is_always_stated = true,
     .excludes = "participations batch_size ", .set = dpi_set_rate, .is_stated = dpi_states_rate,
     .placeholder = "Q", .help = "The share of the steps in which a record takes part."},
    {NAMED("participations"), .type = DPI_AMOUNT, .excludes = "batch_size ",
     .set = dpi_set_participations, .get = dpi_get_participations,
     .is_stated = dpi_states_participations, .hashed = dpi_hashed_participations,
     .placeholder = "K", .help = "How often a record takes part, in place of the rate. A fraction "
                                 "needs allocation, minsep-allocation or a Poisson schedule."},
    {.name = "batch_size", .type = DPI_SIZE, FROM(1, DPI_MAX_RECORDS), .needs = "records",
     .set = dpi_set_batch_size,
     .placeholder = "SIZE", .help = "The expected records in a batch, in place of the rate."},
    {NAMED("records"), HOLDS(DPI_COUNT, records), FROM(1, DPI_MAX_RECORDS),
     .placeholder = "N", .help = "The public, nominal number of records."},
    {NAMED("sigma"), HOLDS(DPI_NUMBER, sigma), FROM(DPI_MIN_SIGMA, DPI_MAX_SIGMA),
     .placeholder = "SIGMA", .help = "The noise multiplier, also spelt noise_multiplier. It "
                                     "replaces that of a saved plan."},
    {NAMED("clip_norm"), HOLDS(DPI_NUMBER, clip_norm), SCALE, .is_always_stated = true,
     .placeholder = "C", DEFAULT(1, "The bound on a gradient's norm.")},
    {NAMED("divisor"), HOLDS(DPI_AMOUNT, divisor), SCALE, .words = {"padded-count"},
     .set = dpi_set_divisor, .get = dpi_get_divisor, .is_stated = dpi_states_divisor,
     .placeholder = "M", .help = "What the noisy sum is divided by: a number, or padded-count. The "
                                 "default is the records times the rate."},
    {.entry = "padded_count", HOLDS(DPI_CHOICE, divisor_kind)},

    {.name = "taps", .entry = "taps", IN("strategy", "taps"), .type = DPI_PAIRS,
     .excludes = "buffers coefficients preset bands decay ",
     .set = dpi_set_taps, .get = dpi_get_taps,
     .placeholder = "LAG:W,...", .help = "Noise that needs no memory: each step adds a fresh draw, "
                                         "less W times the draw of LAG steps before."},
    {.name = "buffers", .entry = "buffers", IN("strategy", "buffers"), .type = DPI_PAIRS,
     .excludes = "coefficients preset bands decay ", .set = dpi_set_buffers, .get = dpi_get_buffers,
     .placeholder = "DECAY:SCALE,...",
     .help = "Each step adds a fresh draw, less SCALE times a sum of earlier noise that fades by "
             "DECAY a step. Each buffer holds 8 bytes a parameter."},
    {.name = "coefficients", .entry = "toeplitz", IN("strategy", "coefficients"), .type = DPI_LIST,
     .excludes = "preset decay ",
     .set = dpi_set_coefficients, .get = dpi_get_coefficients, .is_stated = dpi_states_strategy,
     .placeholder = "C1,C2,...", .help = "The bands' coefficients, which are scaled to norm 1."},
    {IN("strategy", "kind"), .type = DPI_WORD,
     .set = dpi_set_strategy_kind, .get = dpi_get_strategy_kind, .is_stated = dpi_states_strategy},
    /* search/named_strategy.c reads the next three, once the rest of the run is known. */
    {.name = "preset", .type = DPI_WORD, .excludes = "bands decay ",
     .placeholder = "NAME:VALUE",
     .help = "A published noise: lambda-cgd:LAMBDA, bisr:BANDWIDTH (the banded inverse square "
             "root) or blt:BUFFERS (fitted to the run)."},
    {.name = "bands", .type = DPI_COUNT, FROM(1, DPI_MAX_BANDS), .get = dpi_get_bands,
     .placeholder = "B", .help = "The bands of the noise. Each but the first holds 8 bytes a "
                                 "parameter. Alone, it takes the coefficients with the least error."},
    {.name = "decay", .type = DPI_NUMBER, .needs = "bands",
     .placeholder = "R", .help = "Coefficients in proportion to R + 1/i, for i from 1 to B."},

    {.name = "dummy_law", .entry = "dummy_law", IN("dummies", "law"),
     HOLDS(DPI_CHOICE, dummies.kind), .needs = "dummies", .hashed = dpi_hashed_dummy_law,
     .words = {[DPAMP_DUMMIES_NEGATIVE_BINOMIAL] = "negbin", [DPAMP_DUMMIES_POISSON] = "poisson"},
     .initial = DPAMP_DUMMIES_NEGATIVE_BINOMIAL,
     .placeholder = "negbin|poisson",
     .help = "The dummies' distribution: negbin (the default) or poisson."},
    {.name = "dummies", .entry = "dummy_mean", IN("dummies", "mean"),
     HOLDS(DPI_AMOUNT, dummies.mean), FROM(1e-6, DPI_MAX_DUMMY_MEAN),
     .placeholder = "MEAN", .help = "Pad each batch with this many dummies, on average."},
    {.name = "dummy_shape", .entry = "dummy_shape", IN("dummies", "shape"),
     HOLDS(DPI_NUMBER, dummies.shape), FROM(DPI_MIN_DUMMY_SHAPE, DPI_MAX_DUMMY_SHAPE),
     .needs = "dummies", .set = dpi_set_dummy_shape,
     .placeholder = "S", DEFAULT(3, "The shape of negbin.")},
    {NAMED("honest_parties"), HOLDS(DPI_COUNT, honest_parties),
     FROM(0, DPI_MAX_HONEST_PARTIES), .placeholder = "H",
     .help = "At least H parties add their share and keep it secret: of the noise if the plan has "
             "parties, and otherwise of the dummies, when only the total count is seen."},
    {NAMED("max_batch"), HOLDS(DPI_COUNT, max_batch), FROM(1, DPI_MAX_RECORDS), .zero_is_off = true,
     .placeholder = "SIZE", .help = "Cut larger batches. Without dummies the guarantee holds only "
                                    "for exactly N records, with counts hidden."},
    {NAMED("observable_counts"), HOLDS(DPI_SWITCH, observable_counts),
     .help = "The adversary sees the size of each batch."},

    {.name = "submodels", .key = "submodels", .entry = "parts", .type = DPI_COUNT,
     FROM(1, DPI_MAX_SUBMODELS), .initial = 1,
     .excludes = "dropout keep_probability dropout_units ",
     .set = dpi_set_submodels, .get = dpi_get_submodels, .hashed = dpi_hashed_parts,
     .placeholder = "D", .help = "Each participation updates one of D disjoint parts, in secret."},
    {.name = "dropout", .type = DPI_NUMBER, FROM(0, 1 - 1.0 / DPI_MAX_SUBMODELS),
     .excludes = "keep_probability ", .set = dpi_set_dropout,
     .placeholder = "P", .help = "Each participation drops each unit with probability P, in "
                                 "secret. Only P of 0.5 or more adds privacy."},
    {.name = "keep_probability", .entry = "keep_probability", IN("dropout", "keep_probability"),
     HOLDS(DPI_NUMBER, split.keep_probability), FROM(1.0 / DPI_MAX_SUBMODELS, 1),
     .placeholder = "P", .help = "In place of dropout: the probability that a unit is kept."},
    {.name = "dropout_units", IN("dropout", "units"), HOLDS(DPI_COUNT, split.parts),
     FROM(1, DPI_MAX_SUBMODELS), .get = dpi_get_dropout_units,
     .placeholder = "U", .help = "The units of dropout. The default is those of the partition."},
    {NAMED("shared_fraction"), HOLDS(DPI_NUMBER, split.shared_fraction),
     .set = dpi_set_shared_fraction,
     .placeholder = "F", .help = "The shared layers' fraction of the squared clip norm."},
    {NAMED("partition"), .type = DPI_PAIRS, .words = {"shared"},
     .set = dpi_set_partition, .get = dpi_get_partition,
     .placeholder = "SIZE:PART,...",
     .help = "The parameters in order, each stretch with its submodel or unit, from 0, or shared. "
             "Needed to run a split plan."},

    {NAMED("separation"), HOLDS(DPI_COUNT, shape.separation), FROM(1, DPI_MAX_STEPS),
     .zero_is_off = true,
     .set = dpi_set_separation, .is_stated = dpi_states_separation, .hashed = dpi_hashed_separation,
     .placeholder = "N", .help = "The fewest steps from one participation of a record to its next. "
                                 "The default is the number of bands, or 1 with taps or buffers."},
    {.name = "release", .key = "release", .entry = "exact_release", HOLDS(DPI_CHOICE, release),
     .words = {[DPAMP_RELEASE_FLOAT] = "float", [DPAMP_RELEASE_EXACT] = "exact"},
     .initial = DPAMP_RELEASE_EXACT,
     .set = dpi_set_release, .is_stated = dpi_states_release, .hashed = dpi_hashed_release,
     .placeholder = "exact|float",
     .help = "How the noise is added: exact (the default), or float, whose last bits "
             "can reveal the sum."},
    {.key = "hashed_as_float", HOLDS(DPI_SWITCH, is_hashed_as_float)},
    {.entry = "extra_chance", HOLDS(DPI_NUMBER, shape.extra_chance)},
    {NAMED("sigmas"), HOLDS(DPI_LIST, sigmas.list), FROM(DPI_MIN_SIGMA, DPI_MAX_SIGMA),
     .longest = DPI_MAX_LISTED_SIGMAS, .excludes = "sigma_decay ", .set = dpi_set_sigmas,
     .placeholder = "SIGMA[:STEPS],...",
     .help = "For poisson: a sigma for each step, or for each stretch of steps. Calibrating, or "
             "sigma, sets the first and scales the others alike."},
    {NAMED("sigma_decay"), HOLDS(DPI_NUMBER, sigmas.decay),
     FROM(1 / DPI_MAX_SIGMA_RATIO, DPI_MAX_SIGMA_RATIO), .set = dpi_set_sigma_decay,
     .placeholder = "FACTOR",
     .help = "For poisson: each step's sigma is this times the one before, such as 0.9995."},

    {.name = "clip_groups", .entry = "clip_weights", IN("clipping", "weights"),
     HOLDS(DPI_LIST, clipping.weights), RATIO, .longest = DPI_MAX_CLIP_GROUPS,
     .set = dpi_set_clip_groups,
     .placeholder = "W,...", .help = "Clip each group of tensors on its own, to bounds in these "
                                     "proportions. W:N stands for N groups of weight W."},
    {.name = "automatic_clipping", .entry = "clip_stability", IN("clipping", "stability"),
     HOLDS(DPI_NUMBER, clipping.stability), SCALE, .zero_is_off = true,
     .placeholder = "G",
     .help = "Scale each gradient by the clip norm over its norm plus G, such as 0.01."},
    {.name = "clip_scales", .entry = "clip_scales", IN("clipping", "scales"),
     HOLDS(DPI_LIST, clipping.scales), RATIO, .longest = DPI_MAX_CLIP_SCALES,
     .placeholder = "S,...", .help = "Multiply the clip norm and the noise by these, spread evenly "
                                     "from the first step to the last."},
    {.name = "clip_quantile", .entry = "clip_quantile", IN("clipping", "quantile"),
     HOLDS(DPI_NUMBER, clipping.adaptation.quantile), .zero_is_off = true,
     .set = dpi_set_clip_quantile,
     .placeholder = "Q",
     .help = "Move the clip norm toward this quantile of the gradients' norms, by a private vote."},
    {.name = "clip_rate", .entry = "clip_rate", IN("clipping", "rate"),
     HOLDS(DPI_NUMBER, clipping.adaptation.rate), FROM(1e-6, 1), .needs = "clip_quantile",
     .placeholder = "R", DEFAULT(0.2, "How fast the clip norm moves.")},
    {.name = "clip_vote_share", .entry = "clip_vote_share", IN("clipping", "vote_share"),
     HOLDS(DPI_NUMBER, clipping.adaptation.vote_share), FROM(1e-6, 1 - 1e-6),
     .needs = "clip_quantile",
     .placeholder = "F", DEFAULT(0.01, "The vote's fraction of the squared clip norm.")},

    {NAMED("group_size"), HOLDS(DPI_COUNT, people.group_size), FROM(1, DPI_MAX_GROUP_SIZE),
     .zero_is_off = true,
     .placeholder = "K",
     .help = "Protect people by sampling examples, of which each person keeps at most K."},
    {NAMED("examples_per_slot"), HOLDS(DPI_COUNT, people.examples_per_slot),
     FROM(1, DPI_MAX_SLOT_EXAMPLES), .zero_is_off = true,
     .placeholder = "M", .help = "Protect people by sampling people, with up to M examples of each "
                                 "in a step. Records and batches then count people."},
    {.name = "neighbours", .key = "neighbours", .entry = "replace",
     HOLDS(DPI_CHOICE, people.neighbours), .hashed = dpi_hashed_neighbours,
     .words = {[DPAMP_NEIGHBOURS_ADD_OR_REMOVE] = "add-or-remove",
               [DPAMP_NEIGHBOURS_REPLACE] = "replace"},
     .placeholder = "add-or-remove|replace",
     .help = "add-or-remove (the default), or replace: one record or person is exchanged for "
             "another."},
    {NAMED("loss_bound"), HOLDS(DPI_NUMBER, loss_bound), SCALE, .zero_is_off = true,
     .placeholder = "L",
     .help = "Release the mean loss with noise, with each record's clamped to this size."},
    {NAMED("parties"), HOLDS(DPI_COUNT, parties), FROM(2, DPI_MAX_PARTIES), .zero_is_off = true,
     .placeholder = "N",
     .help = "Train as N parties that trust no server. Each pads and cuts its own batch, whose "
             "size is observable. The records are those of all."},
};
// clang-format on

const size_t DPI_SETTING_COUNT = sizeof DPI_SETTINGS / sizeof *DPI_SETTINGS;
_Static_assert(sizeof DPI_SETTINGS / sizeof *DPI_SETTINGS <= DPI_MAX_SETTINGS, "raise the limit");

const dpi_setting *dpi_setting_find(const char *name) {
    if (name != NULL && strcmp(name, "noise_multiplier") == 0) {
        name = "sigma";
    }
    DPI_EACH_SETTING (row) {
        if (name != NULL && row->name != NULL && strcmp(row->name, name) == 0) {
            return row;
        }
    }
    return NULL;
}

const char *dpamp_setting_name(uint64_t index) {
    DPI_EACH_SETTING (row) {
        if (row->name != NULL && index-- == 0) {
            return row->name;
        }
    }
    return NULL;
}

const char *dpamp_setting_type(const char *name) {
    static const char *const names[] = {
        [DPI_COUNT] = "count", [DPI_NUMBER] = "number", [DPI_AMOUNT] = "number",
        [DPI_SIZE] = "number", [DPI_SWITCH] = "switch", [DPI_CHOICE] = "word",
        [DPI_WORD] = "word",   [DPI_LIST] = "list",     [DPI_PAIRS] = "pairs"};
    const dpi_setting *row = dpi_setting_find(name);
    return row != NULL ? names[row->type] : NULL;
}

const char *dpamp_setting_placeholder(const char *name) {
    const dpi_setting *row = dpi_setting_find(name);
    return row != NULL ? row->placeholder : NULL;
}

const char *dpamp_setting_help(const char *name) {
    const dpi_setting *row = dpi_setting_find(name);
    return row != NULL ? row->help : NULL;
}
