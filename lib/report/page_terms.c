#include "report/page_terms.h"

#include "account/subject.h"
#include "base/memory.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

/* A longer file would bury the report when it is printed. */
enum {
    MOST_QUOTED_BYTES = 20000
};

static void say_who(dpi_markup *page, const dpamp_result *result) {
    const bool is_person = dpamp_result_unit(result) == DPAMP_UNIT_PERSON;
    dpi_markup_add(page, "<h2>Who is protected</h2>\n<p>%s",
                   is_person
                       ? "<b>Each person</b>, with all of their examples together."
                       : "<b>Each record</b>, on its own. A person who has several records in "
                         "the data is protected less than these numbers say.");
    if (dpamp_result_group_size(result) > 0) {
        dpi_markup_add(page, " Training uses at most %" PRIu64 " examples of any one person.",
                       dpamp_result_group_size(result));
    }
    const char *change = "is in one and missing from the other";
    if (result->neighbours == DPAMP_NEIGHBOURS_REPLACE) {
        change = "is replaced by any other. The size of the data set is not hidden";
    } else if (result->neighbours == DPAMP_NEIGHBOURS_ZERO_OUT) {
        change = "is blanked out in one of them. That hides what it holds, but not that it exists";
    }
    dpi_markup_add(
        page,
        " The guarantee compares two data sets that are the same, except that one %s %s. "
        "It does not hide what is true of many people, such as a link between a habit and a "
        "disease.</p>\n",
        dpamp_unit_name(dpamp_result_unit(result)), change);
}

static bool hides_batch_sizes(const dpamp_plan *plan) {
    return !plan->observable_counts && !dpi_plan_has_dummies(plan);
}

static bool has_float_release(const dpamp_plan *plan) {
    return plan->release == DPAMP_RELEASE_FLOAT;
}

static bool protects_people(const dpamp_plan *plan) {
    return dpamp_plan_unit(plan) == DPAMP_UNIT_PERSON;
}

static bool has_parties(const dpamp_plan *plan) {
    return plan->parties > 0;
}

static bool is_any(const dpamp_plan *plan) {
    return plan != NULL;
}

static const struct {
    bool (*applies)(const dpamp_plan *plan);
    const char *words;
} DUTIES[] = {
    {is_any, "Training follows the plan below. Each gradient comes from its own record and from "
             "released values alone, which rules out batch normalisation."},
    {is_any,
     "Only the noisy updates, and what is made from them, are published. Training losses and "
     "other statistics of the data have no noise."},
    {is_any,
     "The key, the checkpoints and the choice of each batch stay secret. A key serves one run."},
    {protects_people, "Every example is labelled with its true owner, and nobody has two labels."},
    {has_parties, "Each party got the list of public keys by a way that the server cannot change, "
                  "and never copies its state or restores it from a backup."},
    {has_parties, "Each record, and each protected person, is held by one party alone. One held "
                  "by several is protected less than these numbers say."},
    {hides_batch_sizes, "The size of each batch stays secret, in logs and in timing too."},
    {dpi_plan_has_dummies,
     "Nobody outside can tell the dummies that pad a batch from real records."},
    {dpi_plan_is_cut_directly, "The data set has exactly the plan's number of records, and that "
                               "number is public."},
    {has_float_release,
     "Nobody exploits the last bits of an update. This noise is added in floating "
     "point, and the proof assumes exact arithmetic. The exact release needs no "
     "such condition."},
};

static void say_from_whom(dpi_markup *page, const dpamp_plan *plan) {
    dpi_markup_add(page, "<h2>From whom</h2>\n<p>From anyone who sees the model, or even every "
                         "update of its training. They may know all the other data, and this very "
                         "report. ");
    if (plan == NULL || !has_parties(plan)) {
        dpi_markup_add(page, "The guarantee does not hold against those who run the training, or "
                             "who break into its machines.</p>\n");
        return;
    }
    dpi_markup_add(page,
                   "This plan has %" PRIu64 " parties. <b>Their server is not trusted</b>, and may "
                   "work together with up to %" PRIu64 " of them. Each party is trusted with its "
                   "own records. At least %" PRIu64 ", the record's own among them, are trusted to "
                   "add their share of the noise and keep it secret. Nothing stops a party or the "
                   "server from spoiling the model.</p>\n",
                   plan->parties, plan->parties - plan->honest_parties, plan->honest_parties);
}

void dpi_page_terms(dpi_markup *page, const dpamp_report *report) {
    say_who(page, &report->result);
    say_from_whom(page, report->plan);
    dpi_markup_add(
        page,
        "<h2>What the host must keep to</h2>\n<p>The numbers describe a plan. This report cannot "
        "see whether the training kept to it, so ask for evidence of each point.</p>\n<ul>\n");
    const dpi_subject subject = dpi_subject_of(report->ledger, report->plan);
    for (size_t i = 0; i < sizeof DUTIES / sizeof *DUTIES; i++) {
        if (dpi_subject_has_plan(&subject, DUTIES[i].applies)) {
            dpi_markup_add(page, "<li>%s</li>\n", DUTIES[i].words);
        }
    }
    dpi_markup_add(page,
                   "<li>Every use of the data is counted here, discarded runs and tuning too, "
                   "and its settings were fixed in advance.</li>\n</ul>\n");
}

static void describe_plan(dpi_markup *page, const dpamp_plan *plan) {
    char hash[2 * DPAMP_PLAN_HASH_BYTES + 1];
    sodium_bin2hex(hash, sizeof hash, plan->hash, sizeof plan->hash);
    dpi_markup_add(page,
                   "<table>\n<tr><th>Schedule of batches<td>%s\n<tr><th>Steps<td>%" PRIu64 "\n"
                   "<tr><th>Uses of a record, on average<td>%s\n"
                   "<tr><th>Noise multiplier%s<td>%s\n<tr><th>Noise<td>%s%s\n"
                   "<tr><th>Hash of the plan<td><code id=hash>%s</code>\n</table>\n",
                   plan->schedule->name, dpamp_plan_steps(plan),
                   dpi_numeral_near(plan->shape.rate * (double)dpamp_plan_steps(plan)).text,
                   dpamp_plan_sigma_changes(plan) ? " of the first step" : "",
                   dpi_numeral_near(plan->sigma).text,
                   dpi_strategy_is_identity(plan->strategy) ? "independent in each step"
                                                            : "correlated over the steps, by ",
                   dpi_strategy_is_identity(plan->strategy) ? "" : plan->strategy->family->name,
                   hash);
}

/* Takes over the JSON, whose strings hold no spaces, and quotes it without its layout. */
static void quote_file(dpi_markup *page, const char *name, dpamp_status status, char **json) {
    if (status != DPAMP_OK) {
        page->status = status;
        return;
    }
    char *end = *json;
    for (const char *at = *json; *at != '\0'; at++) {
        if (*at != ' ' && *at != '\n') {
            *end++ = *at;
        }
    }
    *end = '\0';
    if (end - *json > MOST_QUOTED_BYTES) {
        dpi_markup_add(
            page, "<p><code>%s.json</code> is too long to quote: ask for the file.</p>\n", name);
    } else {
        dpi_markup_add(page, "<h3>%s.json</h3>\n<pre class=file id=%s>", name, name);
        dpi_markup_text(page, *json);
        dpi_markup_add(page, "</pre>\n");
    }
    dpi_free(*json);
}

static void give_command(dpi_markup *page, const dpamp_report *report, bool has_ledger) {
    const dpamp_plan *plan = report->plan;
    const bool is_unsampled = plan != NULL && plan->curve == NULL && dpi_plan_needs_sampling(plan);
    dpi_markup_add(page,
                   "<h2>How to check this report</h2>\n<p>Install libdpamp %s, save what is quoted "
                   "below under its name, and run this. It needs none of the data.</p>\n"
                   "<pre id=command>dpamp report%s%s --delta %s --false-positive-rate %s "
                   "--accuracy %s%s</pre>\n",
                   dpamp_version(), plan != NULL ? " --plan plan.json" : "",
                   has_ledger ? " --ledger ledger.json" : "",
                   dpi_numeral_exact(report->result.delta).text,
                   dpi_numeral_exact(report->false_positives[DPI_RATE_POINTS]).text,
                   dpi_numeral_exact(report->accuracy).text, is_unsampled ? " --method pld" : "");
    if (dpamp_plan_has_curve(plan)) {
        dpi_markup_add(
            page, "<p>That takes the certificates in the plan on trust. To test them with "
                  "samples of your own, delete the plan's members <code>curve</code> and "
                  "<code>guarantee</code> first. The numbers will then differ a little.</p>\n");
    }
    const dpi_subject spent = dpi_subject_of(report->ledger, NULL);
    if (dpi_subject_has_spent(&spent, dpi_plan_has_certificate)) {
        dpi_markup_add(page,
                       "<p>Certificates in the ledger are taken on trust. To test one, make a "
                       "report on its plan alone, without its <code>curve</code> and "
                       "<code>guarantee</code>.</p>\n");
    }
}

void dpi_page_sources(dpi_markup *page, const dpamp_report *report) {
    const uint64_t entries = dpamp_accountant_entries(report->ledger);
    const bool has_ledger = entries > 0 || report->plan == NULL;
    dpi_markup_add(page, "<h2>What was accounted</h2>\n");
    if (has_ledger) {
        dpi_markup_add(page, "<p>A ledger of uses of the data, with %" PRIu64 " %s%s</p>\n",
                       entries, entries == 1 ? "entry" : "entries",
                       report->plan != NULL ? ", and then one run of this plan." : ".");
    }
    if (report->plan != NULL) {
        describe_plan(page, report->plan);
    }
    give_command(page, report, has_ledger);
    char *json = NULL;
    if (report->plan != NULL && page->status == DPAMP_OK) {
        quote_file(page, "plan", dpamp_plan_to_json(report->plan, &json), &json);
    }
    if (has_ledger && page->status == DPAMP_OK) {
        quote_file(page, "ledger", dpamp_accountant_to_json(report->ledger, &json), &json);
    }
}
