// Trains a two-layer libtorch network on Fashion-MNIST at epsilon 2, delta 1e-5.
// Usage: libtorch_train FOLDER, which holds the data set's four gzip files.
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

constexpr std::int64_t hidden_units = 32;
constexpr std::uint64_t micro_batch = 32;
constexpr double learning_rate = 1;

struct network : torch::nn::Module {
    torch::nn::Linear first = register_module("first", torch::nn::Linear(PIXELS, hidden_units));
    torch::nn::Linear last = register_module("last", torch::nn::Linear(hidden_units, CLASSES));
};

struct examples {
    torch::Tensor inputs;
    torch::Tensor labels;
};

examples read_slots(const pictures &data, const std::int64_t *slots, std::int64_t count) {
    auto features = torch::empty({count, FEATURES});
    std::vector<std::int64_t> labels(count);
    for (std::int64_t row = 0; row < count; row++) {
        labels[row] = read_slot(&data, slots[row], features.data_ptr<float>() + row * FEATURES);
    }
    return {features.narrow(1, 0, PIXELS), torch::tensor(labels)};
}

// One row for each example, in the order of the parameters. No layer mixes examples, so the summed
// loss has each example's own gradient at a layer's output; times the input, it is the weights'.
torch::Tensor gradient_rows(network &model, const examples &batch) {
    auto sums = model.first(batch.inputs);
    auto hidden = sums.tanh();
    auto scores = model.last(hidden);
    auto loss = torch::cross_entropy_loss(scores, batch.labels, {}, at::Reduction::Sum);
    auto errors = torch::autograd::grad({loss}, {sums, scores});

    auto outer = [](const torch::Tensor &error, const torch::Tensor &input) {
        return (error.unsqueeze(2) * input.detach().unsqueeze(1)).flatten(1);
    };
    return torch::cat(
        {outer(errors[0], batch.inputs), errors[0], outer(errors[1], hidden), errors[1]}, 1);
}

void set_gradients(network &model, const torch::Tensor &update) {
    std::int64_t first = 0;
    for (auto &parameter : model.parameters()) {
        parameter.mutable_grad() = update.narrow(0, first, parameter.numel()).view_as(parameter);
        first += parameter.numel();
    }
}

void train(network &model, const pictures &data, const dpamp_plan *plan) {
    auto update = torch::nn::utils::parameters_to_vector(model.parameters()).detach();
    auto parameters = static_cast<std::uint64_t>(update.numel());
    auto run = make(dpamp_run_create, plan, data.count, parameters, nullptr);
    torch::optim::SGD optimizer(model.parameters(), learning_rate);

    for (const auto &batch : dpamp::batches(run)) {
        for (std::uint64_t first = 0; first < batch.size(); first += micro_batch) {
            auto count = std::min(micro_batch, batch.size() - first);
            auto rows = gradient_rows(model, read_slots(data, batch.begin() + first, count));
            check(
                dpamp_run_accumulate_float(run, first, count, rows.data_ptr<float>(), parameters));
        }
        check(dpamp_run_release_float(run, 0, parameters, nullptr, update.data_ptr<float>()));
        set_gradients(model, update);
        optimizer.step();
    }
}

double percent_right(network &model, const pictures &data) {
    std::vector<std::int64_t> all(data.count);
    std::iota(all.begin(), all.end(), 0);
    auto test = read_slots(data, all.data(), static_cast<std::int64_t>(all.size()));
    auto guesses = model.last(model.first(test.inputs).tanh()).argmax(1);
    return 100 * guesses.eq(test.labels).to(torch::kDouble).mean().item<double>();
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 2) {
        (void)std::fprintf(stderr, "usage: libtorch_train FOLDER\n");
        return 2;
    }
    auto builder = make(dpamp_builder_create, "poisson", 1024);
    check(dpamp_builder_set_rate(builder, 1.0 / 128));
    check(dpamp_builder_set_records(builder, PUBLISHED_RECORDS));
    auto [plan, result] =
        make(dpamp_calibrate, nullptr, make(dpamp_builder_build, builder), 2, 1e-5);

    torch::set_num_threads(1); // These tensors are too small to gain from more.
    network model;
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
