"""A report at a prompt and in a notebook."""

import html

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
