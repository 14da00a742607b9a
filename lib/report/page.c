/* The report as a page, for a reader who does not know the field. */
#include "base/memory.h"
#include "io/file.h"
#include "report/chart.h"
#include "report/page_terms.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:52em;"
    "margin:2em auto;padding:0 1em;overflow-wrap:break-word}\n"
    "h1{font-size:1.7em;line-height:1.2;margin:0}\n"
    "h2{font-size:1.2em;margin:1.5em 0 .4em;border-bottom:1px solid #c8cfd9}\n"
    "h3{font-size:1em;margin:1em 0 .3em}h2,h3{break-after:avoid}p,ul{margin:.5em 0}\n"
    ".by,figcaption{color:#505b6b;font-size:.9em}#note{white-space:pre-wrap}\n"
    ".verdict{border-left:4px solid #1f5fa8;background:#f0f5fb;padding:.4em 1em;margin:1em 0}\n"
    "table{border-collapse:collapse;width:100%;margin:.6em 0}\n"
    "th,td{text-align:left;vertical-align:top;padding:.3em .8em .3em 0;border-bottom:1px solid "
    "#e2e6ec}\n"
    "td[id]{white-space:nowrap}tr,li,figure,.rates{break-inside:avoid}\n"
    "code,pre{font-size:.88em;overflow-wrap:anywhere}\n"
    "pre{white-space:pre-wrap;background:#f4f5f7;padding:.6em;margin:.4em 0}\n"
    "#hash{font-size:.78em}.file{font-size:.72em;word-break:break-all}\n"
    ".charts{display:flex;flex-wrap:wrap;gap:1.5em;margin:1em 0}figure{flex:1 1 17em;margin:0}\n"
    "svg{width:100%;font-size:125px}svg text{fill:#38424f}circle{fill:#b4451b}\n"
    ".grid{stroke:#dde2e9;stroke-width:8}polyline{fill:none;stroke-linejoin:round}\n"
    ".curve{stroke:#1f5fa8;stroke-width:26}\n"
    ".guess{stroke:#6b7685;stroke-width:14;stroke-dasharray:60 50}\n"
    "@page{margin:18mm}@media print{body{font-size:10pt;margin:0;padding:0;max-width:none}}\n";

static dpi_numeral percent_above(double share) {
    return dpi_numeral_above(fmin(100 * share * (1 + 1e-15), 100));
}

static void start_page(dpi_markup *page, const dpamp_report *report) {
    const char *title =
        report->title != NULL && *report->title != '\0' ? report->title : "Privacy report";
    dpi_markup_add(page,
                   "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
                   "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'\">\n"
                   "<meta name=viewport content='width=device-width, initial-scale=1'>\n<title>");
    dpi_markup_text(page, title);
    dpi_markup_add(page, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>", STYLE);
    dpi_markup_text(page, title);
    dpi_markup_add(page,
                   "</h1>\n<p class=by>A report on differential privacy, by libdpamp %s.</p>\n",
                   dpamp_version());
}

static void give_verdict(dpi_markup *page, const dpamp_report *report) {
    const dpamp_result *result = &report->result;
    const char *unit = dpamp_unit_name(dpamp_result_unit(result));
    const double rate = report->false_positives[DPI_RATE_POINTS];
    dpi_markup_add(page, "<div class=verdict>\n<p>");
    if (isinf(result->epsilon)) {
        dpi_markup_add(page, "<b>No epsilon can be guaranteed at delta %s.</b>",
                       dpi_numeral_exact(result->delta).text);
    } else {
        dpi_markup_add(page,
                       "Each %s is protected with <b>epsilon %s at delta %s</b>. Smaller numbers "
                       "mean stronger protection.",
                       unit, dpi_numeral_above(result->epsilon).text,
                       dpi_numeral_exact(result->delta).text);
    }
    dpi_markup_add(
        page,
        "</p>\n<p>Suppose that an attacker tries to tell whether a given %s was in the data. "
        "If they say yes for %s%% of those that were not, they can find <b>at most "
        "%s%%</b> of those that were. Blind guessing would find %s%%.</p>\n</div>\n",
        unit, dpi_numeral_near(100 * rate).text,
        percent_above(report->true_positives[DPI_RATE_POINTS]).text,
        dpi_numeral_near(100 * rate).text);
    if (*result->note != '\0') {
        dpi_markup_add(page, "<p><b>The accountant notes:</b> ");
        dpi_markup_text(page, result->note);
        dpi_markup_add(page, ".</p>\n");
    }
    if (report->note != NULL && *report->note != '\0') {
        dpi_markup_add(page,
                       "<h2>The author's note, which nothing here has checked</h2>\n<p id=note>");
        dpi_markup_text(page, report->note);
        dpi_markup_add(page, "</p>\n");
    }
}

static void list_numbers(dpi_markup *page, const dpamp_report *report) {
    dpi_markup_add(
        page,
        "<h2>The numbers</h2>\n<table>\n<tr><th>Epsilon<td id=epsilon>%s<td>One %s changes "
        "the chance of any conclusion by at most a factor of e<sup>epsilon</sup>, plus delta.\n"
        "<tr><th>Delta<td id=delta>%s<td>The chance that the factor does not cover. It should "
        "be well below one over the size of the data set.\n",
        dpi_numeral_above(report->result.epsilon).text,
        dpamp_unit_name(dpamp_result_unit(&report->result)),
        dpi_numeral_exact(report->result.delta).text);
    if (report->epsilon_at_least > 0) {
        dpi_markup_add(
            page,
            "<tr><th>Epsilon is at least<td id=epsilon_at_least>%s<td>One known attack reaches "
            "this on the worst data. The true epsilon lies between the two values.\n",
            dpi_numeral_below(report->epsilon_at_least).text);
    }
    dpi_markup_add(page,
                   "<tr><th>Advantage<td id=advantage>%s<td>The most by which the share that an "
                   "attacker finds can "
                   "exceed the share that they wrongly accuse. 0 is guessing, and 1 is certainty.\n"
                   "<tr><th>Mu<td id=mu>%s<td>The attack is at least as hard as telling, from one "
                   "draw, which of two "
                   "bell curves it came from, when they lie mu standard deviations apart. This "
                   "covers error rates "
                   "from 1e-10.\n"
                   "<tr><th>Regret<td id=regret>%s<td>How much mu overstates the attacker's "
                   "success. Below 0.01, mu "
                   "alone describes the protection well.\n</table>\n",
                   dpi_numeral_above(report->curve_result.delta).text,
                   dpi_numeral_above(report->mu).text, dpi_numeral_above(report->regret).text);
}

static void show_attacks(dpi_markup *page, const dpamp_report *report) {
    dpi_markup_add(page, "<h2>What the best attacker achieves</h2>\n<div class=charts>\n");
    dpi_chart_trade_off(page, report);
    dpi_chart_profile(page, report);
    dpi_markup_add(page, "</div>\n<table class=rates>\n<tr><th>Wrongly accused");
    for (int i = 0; i < DPI_RATE_POINTS - 1; i += DPI_RATES_IN_DECADE) {
        dpi_markup_add(page, "<td>%s%%", dpi_numeral_near(100 * report->false_positives[i]).text);
    }
    dpi_markup_add(page, "\n<tr><th>Found, at most");
    for (int i = 0; i < DPI_RATE_POINTS - 1; i += DPI_RATES_IN_DECADE) {
        dpi_markup_add(page, "<td>%s%%", percent_above(report->true_positives[i]).text);
    }
    dpi_markup_add(page, "\n</table>\n");
}

static void say_how(dpi_markup *page, const char *what, const dpamp_result *result) {
    dpi_markup_add(page, "<tr><th>%s<td>", what);
    if (result->kind == DPAMP_KIND_BOUND) {
        dpi_markup_add(page,
                       "A proven upper bound, computed from the distribution of the privacy loss.");
    } else {
        dpi_markup_add(page, "A statistical certificate, from simulated runs");
        if (result->samples > 0) {
            dpi_markup_add(page, ": %" PRIu64 " samples.", result->samples);
        } else {
            dpi_markup_add(page, " whose number the plan does not record.");
        }
        dpi_markup_add(page,
                       " It is an upper bound, except with a failure probability of at most %s.",
                       dpi_numeral_above(result->failure_probability).text);
    }
    dpi_markup_add(page, "%s\n", result->is_loose ? " It may lie well above the truth." : "");
}

static void give_provenance(dpi_markup *page, const dpamp_report *report) {
    dpi_markup_add(page, "<h2>How each number was obtained</h2>\n<table>\n");
    say_how(page, "Epsilon", &report->result);
    say_how(page, "Advantage, mu and the curves", &report->curve_result);
    dpi_markup_add(
        page,
        "<tr><th>The lower bound<td>%s\n<tr><th>Regret<td>An estimate: the distance between the "
        "curve of mu and the accountant's.\n</table>\n"
        "<p>Upper bounds are rounded up, and lower bounds down.</p>\n",
        report->epsilon_at_least > 0
            ? "Proven, by computing the error rates of one attack. A stronger attack may exist."
            : "There is none above 0: no attack that the library knows shows one.");
}

dpamp_status dpamp_report_to_html(const dpamp_report *report, char **text) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(report);
    DPI_REQUIRE(text);
    dpi_markup page = {0};
    start_page(&page, report);
    give_verdict(&page, report);
    list_numbers(&page, report);
    show_attacks(&page, report);
    dpi_page_terms(&page, report);
    give_provenance(&page, report);
    dpi_page_sources(&page, report);
    dpi_markup_add(&page, "</body>\n</html>\n");
    if (page.status != DPAMP_OK) {
        dpi_free(page.text);
        return page.status;
    }
    *text = page.text;
    return DPAMP_OK;
}

static dpamp_status write_page(const void *text, const dpi_file *file) {
    return dpi_file_write(file, text, strlen(text));
}

dpamp_status dpamp_report_save_html(const dpamp_report *report, const char *path) {
    DPI_STANDARD_ARITHMETIC;
    DPI_REQUIRE(path);
    char *text = NULL;
    DPI_TRY(dpamp_report_to_html(report, &text));
    dpamp_status status = dpi_file_save(path, DPAMP_FILE_OTHER, write_page, text);
    dpi_free(text);
    return status;
}
