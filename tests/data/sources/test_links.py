from pathlib import Path


def test_a_file_that_links_lead_to_again_is_read_once(read, daily):
    Path("data").mkdir()
    Path("data/a.csv").write_text(daily([1, 2, 4]))
    Path("data/again").symlink_to(".")
    assert read("data/**/*.csv", aggregate="sum").values == [1, 2, 4]


def test_a_link_that_leads_nowhere_is_named(refusal):
    Path("loop.csv").symlink_to("loop.csv")
    assert "loop.csv: this symbolic link" in refusal("loop.csv")
