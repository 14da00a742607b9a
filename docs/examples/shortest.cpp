// The mean of 10,000 numbers, learned by private gradient descent at epsilon 2, delta 1e-5.
// With the taps, each step takes back part of the noise of one step and six steps before.
#include <cstdio>
#include <dpamp/dpamp.hpp>

using dpamp::check;
using dpamp::make;

int main() try {
    auto taps = dpamp::from_taps({{1, 0.55}, {6, 0.25}});
    auto builder = make(dpamp_builder_create, "minsep-allocation", 200);
    check(dpamp_builder_set_participations(builder, 2));
    check(dpamp_builder_set_separation(builder, 50));
    check(dpamp_builder_set_strategy(builder, taps));
    check(dpamp_builder_set_records(builder, 10000));
    auto draft = make(dpamp_builder_build, builder);
    auto [plan, result] = make(dpamp_calibrate, nullptr, draft, 2, 1e-5);
    auto run = make(dpamp_run_create, plan, 10000, 1, nullptr);

    double mean = 0, update;
    for (const auto &batch : dpamp::batches(run)) {
        for (std::uint64_t slot = 0; slot < batch.size(); slot++) {
            double gradient = mean - static_cast<double>(batch[slot] % 101) / 100;
            check(dpamp_run_accumulate_double(run, slot, 1, &gradient, 1));
        }
        check(dpamp_run_release_double(run, 0, 1, nullptr, &update));
        mean -= 0.05 * update;
    }
    std::printf("mean %.2f\n", mean);
} catch (const dpamp::error &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
