// Trains a two-layer libtorch network on Fashion-MNIST at epsilon 4, delta 1e-5, with taps.
// Usage: libtorch_train FOLDER, which holds the data set's four gzip files.
#include "release.hpp"

#include <algorithm>
#include <cstdio>
#include <dpamp/dpamp.hpp>
#include <numeric>
#include <torch/torch.h>
#include <vector>

extern "C" {
#include "common/fashion.h"
}

using dpamp::check;
using dpamp::make;

namespace {

constexpr std::int64_t hidden_units = 128;
constexpr std::uint64_t micro_batch = 256;
constexpr double dp_sgd_learning_rate = 5.66;

// Its tensors, in the order of parameters(), are each layer's weight and then its bias.
struct network : torch::nn::Module {
    torch::nn::Linear first = register_module("first", torch::nn::Linear(PIXELS, hidden_units));
    torch::nn::Linear last = register_module("last", torch::nn::Linear(hidden_units, CLASSES));

    torch::Device device() const {
        return first->weight.device();
    }
};

struct examples {
    torch::Tensor inputs;
    torch::Tensor labels;
};

examples read_slots(const pictures &data, const std::int64_t *slots, std::int64_t count,
                    torch::Device device) {
    auto features = torch::empty({count, FEATURES});
    std::vector<std::int64_t> labels(count);
    for (std::int64_t row = 0; row < count; row++) {
        labels[row] = read_slot(&data, slots[row], features.data_ptr<float>() + row * FEATURES);
    }
    return {features.narrow(1, 0, PIXELS).to(device), torch::tensor(labels).to(device)};
}

// The run reads these on the processor when it accumulates, so they must last until then.
struct layer_arrays {
    torch::Tensor inputs;
    torch::Tensor output_gradients;
};

torch::Tensor readable(const torch::Tensor &array) {
    return array.detach().cpu().contiguous();
}

// No layer mixes examples, so the summed loss has each example's own gradient at a layer's output.
std::vector<layer_arrays> backpropagate(network &model, const examples &batch) {
    auto sums = model.first(batch.inputs);
    auto hidden = sums.relu();
    auto scores = model.last(hidden);
    auto loss = torch::cross_entropy_loss(scores, batch.labels, {}, at::Reduction::Sum);
    auto errors = torch::autograd::grad({loss}, {sums, scores});
    return {{readable(batch.inputs), readable(errors[0])}, {readable(hidden), readable(errors[1])}};
}

void add_layers(dpamp_gradients *gradients, const std::vector<layer_arrays> &layers) {
    const std::uint64_t tokens = 1;
    std::uint64_t tensor = 0;
    for (const auto &[inputs, errors] : layers) {
        check(dpamp_gradients_add_linear(gradients, tensor++, tokens, DPAMP_FLOAT32,
                                         inputs.data_ptr<float>(), inputs.size(1), DPAMP_FLOAT32,
                                         errors.data_ptr<float>(), errors.size(1)));
        check(dpamp_gradients_add_bias(gradients, tensor++, tokens, DPAMP_FLOAT32,
                                       errors.data_ptr<float>(), errors.size(1)));
    }
}

dpamp::run start_run(const dpamp_plan *plan, std::uint64_t records, network &model) {
    auto options = make(dpamp_run_options_create);
    std::uint64_t parameters = 0;
    for (const auto &parameter : model.parameters()) {
        check(dpamp_run_options_add_tensor(options, parameter.numel(), 0));
        parameters += parameter.numel();
    }
    return make(dpamp_run_create, plan, records, parameters, options);
}

void train(network &model, const pictures &data, const dpamp_plan *plan) {
    auto run = start_run(plan, data.count, model);
    auto gradients = make(dpamp_gradients_create, run);
    auto release = choose_release(run, model.parameters());
    double factor = 1;
    check(dpamp_plan_learning_rate_factors(nullptr, plan, &factor, nullptr));
    // Tuning starts at the plan's factor, and for this network ends at half.
    const double first_learning_rate = factor / 2 * dp_sgd_learning_rate;
    torch::optim::SGD optimizer(model.parameters(), first_learning_rate);
    auto steps = static_cast<double>(dpamp_plan_steps(plan));

    for (const auto &batch : dpamp::batches(run)) {
        for (std::uint64_t first = 0; first < batch.size(); first += micro_batch) {
            auto count = std::min(micro_batch, batch.size() - first);
            auto some = read_slots(data, batch.begin() + first, count, model.device());
            auto layers = backpropagate(model, some);
            add_layers(gradients, layers);
            check(dpamp_run_accumulate(run, first, count, gradients));
        }
        release();
        double share_left = 1 - static_cast<double>(batch.step()) / steps;
        optimizer.param_groups()[0].options().set_lr(first_learning_rate * share_left);
        optimizer.step();
    }
}

double percent_right(network &model, const pictures &data) {
    std::vector<std::int64_t> all(data.count);
    std::iota(all.begin(), all.end(), 0);
    auto test = read_slots(data, all.data(), static_cast<std::int64_t>(all.size()), model.device());
    auto guesses = model.last(model.first(test.inputs).relu()).argmax(1);
    return 100 * guesses.eq(test.labels).to(torch::kDouble).mean().item<double>();
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 2) {
        (void)std::fprintf(stderr, "usage: libtorch_train FOLDER\n");
        return 2;
    }
    auto taps = dpamp::from_taps({{1, 0.57}, {6, 0.21}, {30, 0.09}});
    auto builder = make(dpamp_builder_create, "minsep-allocation", 1024);
    check(dpamp_builder_set_participations(builder, 4));
    check(dpamp_builder_set_separation(builder, 128));
    check(dpamp_builder_set_strategy(builder, taps));
    check(dpamp_builder_set_records(builder, PUBLISHED_RECORDS));
    auto [plan, result] =
        make(dpamp_calibrate, nullptr, make(dpamp_builder_build, builder), 4, 1e-5);

    torch::set_num_threads(1); // These tensors are too small to gain from more.
    network model;
    model.to(torch::cuda::is_available() ? torch::kCUDA : torch::kCPU);
    pictures training = load_pictures(argv[1], "train");
    pictures test = load_pictures(argv[1], "t10k");
    train(model, training, plan);
    std::printf("epsilon %g, delta %g, sigma %.4f: test accuracy %.1f%%\n",
                dpamp_result_epsilon(result), dpamp_result_delta(result), dpamp_plan_sigma(plan),
                percent_right(model, test));
    free_pictures(&training);
    free_pictures(&test);
} catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
