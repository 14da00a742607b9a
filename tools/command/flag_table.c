#include "flags.h"

#include "fail.h"

#include <dpamp/settings.h>
#include <stdio.h>
#include <string.h>

flag_description FLAGS[FLAG_END] = {
    [FLAG_PLAN] = {"--plan", "FILE", "A saved plan, in place of the other plan flags."},
    /* The settings that a command refers to. The library describes them, and adds the others. */
    [FLAG_SCHEDULE] = {.name = "--schedule"},
    [FLAG_STEPS] = {.name = "--steps"},
    [FLAG_BATCH_SIZE] = {.name = "--batch-size"},
    [FLAG_RATE] = {.name = "--rate"},
    [FLAG_PARTICIPATIONS] = {.name = "--participations"},
    [FLAG_EPOCHS] = {.name = "--epochs"},
    [FLAG_SEPARATION] = {.name = "--separation"},
    [FLAG_TAPS] = {.name = "--taps"},
    [FLAG_BUFFERS] = {.name = "--buffers"},
    [FLAG_PRESET] = {.name = "--preset"},
    [FLAG_BANDS] = {.name = "--bands"},
    [FLAG_DECAY] = {.name = "--decay"},
    [FLAG_COEFFICIENTS] = {.name = "--coefficients"},
    [FLAG_DUMMIES] = {.name = "--dummies"},
    [FLAG_DUMMY_LAW] = {.name = "--dummy-law"},
    [FLAG_DUMMY_SHAPE] = {.name = "--dummy-shape"},
    [FLAG_HONEST_PARTIES] = {.name = "--honest-parties"},
    [FLAG_MAX_BATCH] = {.name = "--max-batch"},
    [FLAG_RECORDS] = {.name = "--records"},
    [FLAG_OBSERVABLE_COUNTS] = {.name = "--observable-counts"},
    [FLAG_SUBMODELS] = {.name = "--submodels"},
    [FLAG_DROPOUT] = {.name = "--dropout"},
    [FLAG_KEEP_PROBABILITY] = {.name = "--keep-probability"},
    [FLAG_DROPOUT_UNITS] = {.name = "--dropout-units"},
    [FLAG_SHARED_FRACTION] = {.name = "--shared-fraction"},
    [FLAG_PARTITION] = {.name = "--partition"},
    [FLAG_SIGMAS] = {.name = "--sigmas"},
    [FLAG_SIGMA_DECAY] = {.name = "--sigma-decay"},
    [FLAG_RELEASE] = {.name = "--release"},
    [FLAG_CLIP_NORM] = {.name = "--clip-norm"},
    [FLAG_GROUP_SIZE] = {.name = "--group-size"},
    [FLAG_EXAMPLES_PER_SLOT] = {.name = "--examples-per-slot"},
    [FLAG_NEIGHBOURS] = {.name = "--neighbours"},
    [FLAG_DIVISOR] = {.name = "--divisor"},
    [FLAG_SIGMA] = {.name = "--sigma"},

    [FLAG_SIGMAS_FILE] = {"--sigmas-file", "FILE",
                          "The sigmas from a file with one column or one row."},
    [FLAG_EPSILON] = {"--epsilon", "EPSILON", "The guarantee's epsilon."},
    [FLAG_DELTA] = {"--delta", "DELTA", "The guarantee's delta."},
    [FLAG_OUTPUT] = {"--output", "FILE",
                     "Save the plan. It never replaces a ledger, a tally or a checkpoint."},
    [FLAG_LEDGER] = {"--ledger", "FILE", "The ledger of what has been spent."},
    [FLAG_STEPS_DONE] = {"--steps-done", "STEPS",
                         "Count only this many of the plan's first steps."},
    [FLAG_SAMPLES] = {"--samples", "SAMPLES",
                      "Estimate from this many samples a direction. An estimate is no guarantee."},
    [FLAG_MAX_SAMPLES] = {"--max-samples", "SAMPLES",
                          "Cap the Monte Carlo samples. The answer stays true, but may be looser."},
    [FLAG_WORK] = {"--work", "TIMES",
                   "The budget for Monte Carlo work and searching. The default, 1, is about a "
                   "minute on two cores. Less gives a looser answer, never an unproven one."},
    [FLAG_TIME_LIMIT] = {"--time-limit", "TIME",
                         "After this long, such as 30s or 5min, finish soon with the best answer "
                         "that is proven. A seed then no longer fixes the answer."},
    [FLAG_MAX_BANDS] = {"--max-bands", "B",
                        "Try no more bands than this. Without --state-bytes or --max-draws, try "
                        "only bands."},
    [FLAG_STATE_BYTES] = {"--state-bytes", "BYTES",
                          "The most state that the noise may hold for each parameter. The default "
                          "is 0."},
    [FLAG_MAX_DRAWS] = {"--max-draws", "DRAWS",
                        "The most normals that the noise may draw for each parameter and step. The "
                        "default is 4."},
    [FLAG_FLAT] = {"--flat", NULL, "Keep to plans whose expected batch is the same at every step."},
    [FLAG_MOMENTUM] = {"--momentum", "BETA",
                       "Measure the error under an optimiser with this momentum."},
    [FLAG_LEARNING_RATES] = {"--learning-rates", "constant|linear|cosine",
                             "Measure the error under learning rates that are constant (the "
                             "default), or fall to 0 along a linear or cosine curve."},
    [FLAG_TRADE_OFF] = {"--trade-off", NULL,
                        "Print the attacker's true positive rate against its false positive rate."},
    [FLAG_POINTS] = {"--points", "ROWS", "The number of rows. The default is 101."},
    [FLAG_MAX_EPSILON] = {"--max-epsilon", "EPSILON",
                          "The last row's epsilon. By default, delta is about 1e-10 there."},
    [FLAG_FALSE_POSITIVE_RATE] = {"--false-positive-rate", "RATE",
                                  "Bound the true positive rate at this one. The default is 0.01."},
    [FLAG_HTML] = {"--html", "FILE", "Write the report as one page, which needs no other file."},
    [FLAG_TITLE] = {"--title", "TEXT", "The page's title, such as the model's name."},
    [FLAG_NOTE] = {"--note", "TEXT", "Your own remarks, for the page."},
    [FLAG_CANARIES] = {"--canaries", "M",
                       "How many canaries there were, whether or not they joined."},
    [FLAG_GUESSES] = {"--guesses", "R", "How many of them the attacker guessed at."},
    [FLAG_CORRECT] = {"--correct", "V", "How many of those guesses were right."},
    [FLAG_CONFIDENCE] = {"--confidence", "LEVEL",
                         "The chance that a bound is true. The default is 0.95."},
    [FLAG_RULE] = {"--rule", "floor|expected",
                   "The trainer's divisor: floor for floor(N*Q), or expected for N*Q."},
    [FLAG_DIMENSION] = {"--dimension", "SIZE", "The number of the model's parameters, such as 7B."},
    [FLAG_EXAMPLE_COUNTS] =
        {"--example-counts", "EXAMPLES:PEOPLE,...",
         "How many people have each number of examples, such as 1:5000,8:2000."},
    [FLAG_UNIT] = {"--unit", "record|person",
                   "What the ledger protects: record, or person, which is the default with "
                   "--group-size. Each event must be stated for that, and for --neighbours."},
    [FLAG_CREATE] = {"--create", NULL, "Start a new ledger. The file must not exist."},
    [FLAG_GAUSSIAN] = {"--gaussian", "SIGMA", "Gaussian noise of SIGMA times the L2 sensitivity."},
    [FLAG_LAPLACE] = {"--laplace", "SCALE", "Laplace noise of SCALE times the L1 sensitivity."},
    [FLAG_DISCRETE_GAUSSIAN] = {"--discrete-gaussian", "SIGMA",
                                "Discrete Gaussian noise of parameter SIGMA on one integer."},
    [FLAG_ZCDP] = {"--zcdp", "RHO", "A mechanism that satisfies RHO-zCDP."},
    [FLAG_GUARANTEE] = {"--guarantee", "EPSILON:DELTA",
                        "A mechanism of which only this guarantee is known."},
    [FLAG_BEST_OF] = {"--best-of", "MEAN",
                      "The plan is run a random number of times, with this mean, and only the best "
                      "run is released."},
    [FLAG_BEST_OF_SHAPE] =
        {"--best-of-shape", "SHAPE",
         "The law of that number: poisson, or the shape of a truncated negative binomial. The "
         "default, 1, is the geometric law, and 0 is the logarithmic."},
    [FLAG_LAPLACE_RATE] = {"--laplace-rate", "Q",
                           "The Laplace mechanism sees each record with probability Q, in secret."},
    [FLAG_SENSITIVITY] =
        {"--sensitivity", "N",
         "The most that a neighbour moves the integer of --discrete-gaussian. The default is 1."},
    [FLAG_COUNT] = {"--count", "TIMES", "How often the event took place. The default is 1."},

    [FLAG_JSON] = {"--json", NULL, "Print one JSON object. Infinity is the string \"inf\"."},
    [FLAG_METHOD] =
        {"--method", "NAME",
         "auto (the default), pld, rdp, rdp-classic, monte-carlo or monte-carlo-classic."},
    [FLAG_ACCURACY] =
        {"--accuracy", "SHARE",
         "How far above the truth a PLD answer may lie, relative to it. The default is 0.001."},
    [FLAG_SEED] = {"--seed", "SEED",
                   "Repeat random draws exactly. Seeded batches are not private."},
    [FLAG_THREADS] = {"--threads", "THREADS", "The default is the number of cores available."},
    [FLAG_MEMORY_LIMIT] = {"--memory-limit", "BYTES",
                           "The most memory for one piece of work. The default is 8GiB."},
    [FLAG_HELP] = {"--help", NULL, "Describe the command."},
};

const char *SETTING_OF[FLAG_END];

typedef struct flag_name {
    char text[64];
} flag_name;

static flag_name dashed(const char *argument) {
    flag_name name;
    (void)snprintf(name.text, sizeof name.text, "--%s", argument);
    for (char *at = strchr(name.text, '_'); at != NULL; at = strchr(at, '_')) {
        *at = '-';
    }
    return name;
}

flag flag_called(const char *argument) {
    flag_name name = dashed(argument);
    flag which = 0;
    while (which < FLAG_END &&
           (FLAGS[which].name == NULL || strcmp(FLAGS[which].name, name.text) != 0)) {
        which++;
    }
    return which;
}

void load_setting_flags(void) {
    static flag_name names[FLAG_END];
    flag unused = FLAG_OTHER_SETTINGS;
    for (uint64_t i = 0; dpamp_setting_name(i) != NULL; i++) {
        const char *setting = dpamp_setting_name(i);
        flag which = flag_called(setting);
        if (which == FLAG_END && unused == FLAG_DIVISOR) {
            give_up("the library has more settings than this command has room for");
        }
        which = which < FLAG_END ? which : unused++;
        names[which] = dashed(setting);
        FLAGS[which] = (flag_description){names[which].text, dpamp_setting_placeholder(setting),
                                          dpamp_setting_help(setting)};
        SETTING_OF[which] = setting;
    }
}
