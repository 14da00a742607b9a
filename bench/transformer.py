"""A private step of a model with distilgpt2's shapes, beside the same step without privacy."""

from measure import ours, print_table

CASES = {
    "one 3072 by 768 layer, 64 tokens": ("layer", 64, 15),
    "a step by layers, 64 tokens": ("layers", 64, 3),
    "the same with copied arrays": ("copies", 64, 3),
    "a step one record at a time, 256 tokens": ("records", 256, 2),
}

rows = []
for name, arguments in CASES.items():
    found = ours("bench/transformer", *arguments)
    beyond = found["megabytes"] - 4e-6 * found["parameters"]
    rows.append([name, found["private"], found["private"] / found["plain"], beyond])
print_table(["16 records", "Time, s", "Times the plain way", "MB beyond 4 bytes a parameter"], rows)
