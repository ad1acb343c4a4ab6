from benchmarks.thesis import Cell, differences, experiments, flips, read_grid, size, verdict


def test_a_verdict_needs_an_interval_clear_of_zero():
    samples = ([4, 5, 6], [-4, -5, -6], [-1, 1, 9], [0, 0, 0], [5, 5])
    assert [verdict(values)[1] for values in samples] == ["holds", "fails", *["undecided"] * 3]


def test_builds_are_compared_text_by_text(build):
    rows = [{"text": "A good film."}, {"text": "The dog ran."}]
    build(rows)
    grid = read_grid(build(rows, pos="noun").corpus)
    pair = [(Cell("reviews", "toy"), Cell("reviews", "toy", "NOUN"))]
    assert sorted(differences(grid, flips, pair)) == [0, 1] and differences(grid, size, pair) == []
    assert [row[2] for row in experiments(grid)] == ["50% (9–91)", "0% (0–66)"]
