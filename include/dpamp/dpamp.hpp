/** @file
 * A header-only C++17 layer over the C interface: ownership, exceptions and a range of batches.
 *
 * All of the C interface is reached in two ways: make() for a call
 * that creates something, and check() for any other. A callback must not let an exception out.
 */
#ifndef DPAMP_DPAMP_HPP
#define DPAMP_DPAMP_HPP

#include <dpamp/dpamp.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace dpamp {

/** A failed call. what() is its dpamp_error_message(). */
class error : public std::runtime_error {
  public:
    explicit error(dpamp_status status)
        : std::runtime_error(dpamp_error_message()), status_(status),
          argument_(dpamp_error_argument()) {
    }

    dpamp_status status() const noexcept {
        return status_;
    }

    /** The call's dpamp_error_argument(). */
    const char *argument() const noexcept {
        return argument_.what();
    }

  private:
    dpamp_status status_;
    std::runtime_error argument_; // A string whose copy cannot throw.
};

/** Throws an error unless the status is ::DPAMP_OK. */
inline void check(dpamp_status status) {
    if (status != DPAMP_OK) {
        throw error(status);
    }
}

namespace detail {
template <class T> struct deleter;
}

/** Owns a handle, as std::unique_ptr does, and passes for it in calls. */
template <class T> class owner : public std::unique_ptr<T, detail::deleter<T>> {
  public:
    using std::unique_ptr<T, detail::deleter<T>>::unique_ptr;

    operator T *() const &noexcept {
        return this->get();
    }

    /** A pointer kept from a temporary would dangle. */
    operator T *() const && = delete;
};

#define DPAMP_OWNER(name, type, free_function)                                                     \
    template <> struct detail::deleter<type> {                                                     \
        void operator()(type *handle) const noexcept {                                             \
            free_function(handle);                                                                 \
        }                                                                                          \
    };                                                                                             \
    using name = owner<type>
#define DPAMP_HANDLE(name) DPAMP_OWNER(name, dpamp_##name, dpamp_##name##_free)

DPAMP_HANDLE(accountant);
DPAMP_HANDLE(builder);
DPAMP_HANDLE(checkpoint);
DPAMP_HANDLE(context);
DPAMP_HANDLE(gradients);
DPAMP_HANDLE(key);
DPAMP_HANDLE(noise);
DPAMP_HANDLE(padder);
DPAMP_HANDLE(padding);
DPAMP_HANDLE(party);
DPAMP_HANDLE(plan);
DPAMP_HANDLE(pld);
DPAMP_HANDLE(ranking);
DPAMP_HANDLE(report);
DPAMP_HANDLE(result);
DPAMP_HANDLE(run);
DPAMP_HANDLE(run_options);
DPAMP_HANDLE(sampler);
DPAMP_HANDLE(search);
DPAMP_HANDLE(server);
DPAMP_HANDLE(strategy);
DPAMP_HANDLE(tally);
DPAMP_OWNER(text, char, dpamp_buffer_free);

#undef DPAMP_HANDLE
#undef DPAMP_OWNER

namespace detail {

template <class Output> auto own(Output output) noexcept {
    return owner<std::remove_pointer_t<Output>>(output);
}

template <class... Parameters, std::size_t... Index, class... Inputs>
auto make(dpamp_status (*create)(Parameters...), std::index_sequence<Index...> /*outputs*/,
          Inputs &...inputs) {
    std::tuple<std::remove_pointer_t<
        std::tuple_element_t<sizeof...(Inputs) + Index, std::tuple<Parameters...>>>...>
        outputs{};
    check(create(inputs..., &std::get<Index>(outputs)...));
    if constexpr (sizeof...(Index) == 1) {
        return own(std::get<0>(outputs));
    } else {
        return std::make_tuple(own(std::get<Index>(outputs))...);
    }
}

} // namespace detail

/** Calls `create` with the inputs, and returns an owner of its output, or a tuple of them if it has
 * several. Write NULL as nullptr. Throws an error if the call fails. */
template <class... Parameters, class... Inputs>
[[nodiscard]] auto make(dpamp_status (*create)(Parameters...), Inputs &&...inputs) {
    static_assert(sizeof...(Inputs) < sizeof...(Parameters), "pass the inputs, and no outputs");
    return detail::make(
        create, std::make_index_sequence<sizeof...(Parameters) - sizeof...(Inputs)>(), inputs...);
}

/** Pairs of a lag and its weight. */
using tap_list = std::vector<std::pair<std::uint64_t, double>>;

/** Pairs of a decay and its scale. */
using buffer_list = std::vector<std::pair<double, double>>;

namespace detail {

template <class First>
strategy from_pairs(dpamp_status (*create)(const First *, const double *, std::uint64_t,
                                           dpamp_strategy **),
                    const std::vector<std::pair<First, double>> &pairs) {
    std::vector<First> firsts;
    std::vector<double> seconds;
    for (const auto &[first, second] : pairs) {
        firsts.push_back(first);
        seconds.push_back(second);
    }
    return dpamp::make(create, firsts.data(), seconds.data(), pairs.size());
}

template <class First>
auto pairs_of(dpamp_status (*get)(const dpamp_strategy *, First *, double *, std::uint64_t),
              const dpamp_strategy *handle) {
    std::vector<First> firsts(dpamp_strategy_terms(handle));
    std::vector<double> seconds(firsts.size());
    check(get(handle, firsts.data(), seconds.data(), firsts.size()));
    std::vector<std::pair<First, double>> pairs;
    pairs.reserve(firsts.size());
    for (std::size_t i = 0; i < firsts.size(); i++) {
        pairs.emplace_back(firsts[i], seconds[i]);
    }
    return pairs;
}

} // namespace detail

/** dpamp_strategy_from_taps(), as in `from_taps({{1, 0.5}, {4, 0.1}})`. */
[[nodiscard]] inline strategy from_taps(const tap_list &taps) {
    return detail::from_pairs(dpamp_strategy_from_taps, taps);
}

/** dpamp_strategy_from_buffers(), as in `from_buffers({{0.9, 0.2}})`. */
[[nodiscard]] inline strategy from_buffers(const buffer_list &buffers) {
    return detail::from_pairs(dpamp_strategy_from_buffers, buffers);
}

/** The taps in increasing order of lag. Throws an error for another family. */
[[nodiscard]] inline tap_list taps_of(const dpamp_strategy *handle) {
    return detail::pairs_of(dpamp_strategy_taps, handle);
}

/** The buffers in increasing order of decay. Throws an error for another family. */
[[nodiscard]] inline buffer_list buffers_of(const dpamp_strategy *handle) {
    return detail::pairs_of(dpamp_strategy_buffers, handle);
}

/** dpamp_builder_set_sigmas(), with one for each step. */
inline void set_sigmas(dpamp_builder *handle, const std::vector<double> &sigmas) {
    check(dpamp_builder_set_sigmas(handle, sigmas.data(), sigmas.size()));
}

/** dpamp_context_set_stop(), for a callable that returns true to stop. The context and all that is
 * made from it keep a reference to the callable. An exception from it ends the program. */
template <class Callable> void stop_when(dpamp_context *handle, Callable &should_stop) {
    auto ask = [](void *user) noexcept { return (*static_cast<Callable *>(user))() ? 1 : 0; };
    const void *address = std::addressof(should_stop);
    check(dpamp_context_set_stop(handle, ask, const_cast<void *>(address)));
}

/** One step of a run, and a range of its slots: each a record's index or ::DPAMP_DUMMY. It is valid
 * until the next step begins. */
class batch {
  public:
    /** The step's index, counting from 0. */
    std::uint64_t step() const noexcept {
        return step_;
    }

    std::uint64_t size() const noexcept {
        return size_;
    }

    std::int64_t operator[](std::uint64_t slot) const noexcept {
        return slots_[slot];
    }

    const std::int64_t *begin() const noexcept {
        return slots_;
    }

    const std::int64_t *end() const noexcept {
        return slots_ + size_;
    }

  private:
    friend class batches;
    const std::int64_t *slots_ = nullptr;
    std::uint64_t size_ = 0;
    std::uint64_t step_ = 0;
};

/** The batches of a run, from its present step on. Each turn of a range-for begins a step, which
 * its body accumulates and releases. The run must outlive the loop. */
class batches {
  public:
    struct sentinel {};

    class iterator {
      public:
        const batch &operator*() const noexcept {
            return batch_;
        }

        iterator &operator++() {
            batch_.step_ = dpamp_run_step(run_);
            // A null run, as one that was moved from, must fail and not look finished.
            if (run_ == nullptr || *this != sentinel{}) {
                check(dpamp_run_next_batch(run_, &batch_.slots_, &batch_.size_));
            }
            return *this;
        }

        bool operator!=(sentinel /*end*/) const noexcept {
            return batch_.step_ < end_step_;
        }

      private:
        friend class batches;
        iterator(dpamp_run *handle, std::uint64_t end_step) : run_(handle), end_step_(end_step) {
            ++*this;
        }
        dpamp_run *run_;
        std::uint64_t end_step_;
        batch batch_;
    };

    explicit batches(dpamp_run *handle) noexcept
        : batches(handle, dpamp_plan_steps(dpamp_run_plan(handle))) {
    }

    /** Stops before `end_step`. */
    batches(dpamp_run *handle, std::uint64_t end_step) noexcept
        : run_(handle), end_step_(end_step) {
    }

    /** Begins the first step. */
    iterator begin() const {
        return {run_, end_step_};
    }

    sentinel end() const noexcept {
        return {};
    }

  private:
    dpamp_run *run_;
    std::uint64_t end_step_;
};

} // namespace dpamp

#endif
