"""The PLD beside the Renyi bounds of Dong, Chen and Ozgur (arXiv:2503.03043), at delta 1e-5."""

from measure import ours, print_table

METHODS = ["rdp-classic", "rdp", "pld"]

# Their epsilons for model splitting at rate 0.1 and 1,200 steps, by sigma and submodels.
PUBLISHED_EPSILONS = {
    2: {1: 11.0, 2: 7.4, 4: 5.0, 6: 4.0, 8: 3.5},
    6: {1: 3.0, 2: 2.1, 4: 1.5, 6: 1.2, 8: 1.0},
}


def by_method(key: str, arguments: str) -> list[str]:
    common = [*arguments.split(), "--delta", "1e-5", "--json", "--method"]
    return [f"{ours('tools/dpamp', *common, method)[key]:.3f}" for method in METHODS]


def split_row(sigma: int, submodels: int) -> list[object]:
    plan = f"--schedule poisson --rate 0.1 --steps 1200 --sigma {sigma} --submodels {submodels}"
    published = f"{PUBLISHED_EPSILONS[sigma][submodels]:.1f}"
    return [sigma, submodels, published, *by_method("epsilon", f"epsilon {plan}")]


def sigma_row(schedule: str) -> list[object]:
    plan = f"--schedule {schedule} --participations 655 --steps 2000"
    return [schedule, *by_method("sigma", f"calibrate {plan} --epsilon 8")]


def main() -> None:
    print_table(
        ["Sigma", "Submodels", "Published", *METHODS],
        (split_row(sigma, d) for sigma, epsilons in PUBLISHED_EPSILONS.items() for d in epsilons),
    )
    print_table(["Schedule", *METHODS], map(sigma_row, ["allocation", "poisson"]))


if __name__ == "__main__":
    main()
