"""A report at a prompt and in a notebook."""

import html
import operator

import numpy as np

from combiner_check import audit, from_functions


def test_a_report_is_short_at_a_prompt_and_whole_in_a_notebook():
    loses_rows = from_functions(str, lambda text, row: text + row, max)
    report = audit(loses_rows, data=["<script>"], laws=["sharding"])
    assert "breaks sharding" in repr(report)
    assert len(repr(report)) < 120
    page = report._repr_html_()
    assert "<script>" in str(report)
    assert "<script>" not in page
    assert str(report) in html.unescape(page)


def test_a_failure_on_images_shows_the_field_that_differs_and_no_packed_data():
    def stats(images):
        return {"mean": np.mean(images, 0), "brightest": np.max(images, 0)}

    def wrong(images):
        return stats(images) | {"brightest": images[0]}

    images = np.random.default_rng(0).integers(0, 256, (20, 25, 25), np.uint8)
    kept = from_functions(list, lambda held, image: [*held, image], operator.add, wrong)
    (failure,) = audit(kept, data=images, reference=stats, laws="reference", seed=0).failures
    head = failure.message.partition("Repeat")[0]
    assert "#2  <shape (25, 25), uint8>" in head and "compute([#1, #2])" in head
    assert "got       ['brightest']:" in head and "mean" not in head
    assert "b64decode(...)" in failure.message and "b64decode(...)" not in failure.reproduction
