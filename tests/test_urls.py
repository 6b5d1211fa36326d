from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnforecast import urls


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("postgresql://ann:pw@db:5432/shop", "postgresql://ann@db:5432/shop"),
        ("postgresql://ann:p@s/s#w?@db/shop", "postgresql://ann@db/shop"),
        ("postgresql://ann@corp:pw@db/shop", "postgresql://ann@corp@db/shop"),
        (
            "postgresql://db/shop?password=pw&sslmode=require",
            "postgresql://db/shop?sslmode=require",
        ),
        ("postgresql://db:5432/shop?user=ann@corp", "postgresql://db:5432/shop?user=ann@corp"),
        (
            "postgresql://db/shop?passfile=/p&sslkey=/k",
            "postgresql://db/shop?passfile=/p&sslkey=/k",
        ),
        ("mssql+pyodbc:///?odbc_connect=PWD%3Dpw", "mssql+pyodbc:///"),
        ("sqlserver://db;user=ann;password={p;w};encrypt=1", "sqlserver://db;user=ann;encrypt=1"),
        ("mssql://db/shop?driver=x;PWD=pw", "mssql://db/shop?driver=x"),
        ("databricks://token:dapi1@host?catalog=a", "databricks://token@host?catalog=a"),
        ("s3://KEY:se/cret@bucket/a.csv?region=x", "s3://bucket/a.csv?region=x"),
        ("s3://bucket/ann@corp/day-?.csv", "s3://bucket/ann@corp/day-?.csv"),
        ("abfs://box@acct.host/a.csv?sv=1&sig=x", "abfs://box@acct.host/a.csv?sv=1"),
        ("https://token@host/a.csv?k=x", "https://host/a.csv"),
        ("sqlite:////home/ann@corp/shop.db", "sqlite:////home/ann@corp/shop.db"),
        ("C://data/a:b@c.csv", "C://data/a:b@c.csv"),
    ],
)
def test_a_url_is_shown_without_its_secrets(typed, shown):
    assert urls.public(typed) == shown


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.text("ab1@:/?#%&={} ", min_size=1).filter(lambda text: "=" not in text or "?" not in text)
)
def test_no_part_of_a_password_is_taken_for_the_host(password):
    url = urls.parse(f"postgresql://ann:{password}@db/shop?sslmode=require")
    assert (url.password, str(url)) == (password, "postgresql://ann@db/shop?sslmode=require")


def test_urls_inside_a_message_are_redacted_and_the_rest_is_kept():
    collapsed = Path("postgresql://ann:pw@db/shop")
    assert urls.redacted(f"Cannot write {collapsed}: see https://a.org/b?c=d.") == (
        "Cannot write postgresql://ann@db/shop: see https://a.org/b?c=d."
    )


def test_a_password_is_no_part_of_a_sqlite_files_name():
    assert urls.sqlite_file("sqlite:///shop.db;password=pw") == Path("shop.db")


def test_only_a_relative_sqlite_path_depends_on_the_folder():
    folder = Path("/jobs")
    assert urls.located("sqlite:///data/shop.db", folder) == "sqlite:////jobs/data/shop.db"
    for name in ("sqlite:////var/shop.db", "postgresql://ann:pw@db/shop", "s3://bucket/a.csv"):
        assert urls.located(name, folder) == name
