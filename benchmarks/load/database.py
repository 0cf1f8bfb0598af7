"""Keeps the benchmark off real databases: it takes only an empty one, or one that it has filled before."""

import sqlite3
from contextlib import closing
from typing import Any

import click
import environ
import psycopg

MARK = "load_benchmark"


def claim(url: str) -> None:
    """Looks before Django does, which would migrate whatever it found."""
    try:
        connection, listing = _connect(url)
        with closing(connection):
            tables = {name for (name,) in connection.execute(listing).fetchall()}
            if tables and MARK not in tables:
                raise click.ClickException("That database is in use. Give an empty one.")
            connection.execute(f"CREATE TABLE IF NOT EXISTS {MARK} (unused integer)")
    except (sqlite3.Error, psycopg.Error) as error:
        raise click.ClickException(f"Cannot open the database: {error}") from error


def _connect(url: str) -> tuple[Any, str]:
    if url.startswith("sqlite:"):
        return sqlite3.connect(environ.Env.db_url_config(url)["NAME"]), "SELECT name FROM sqlite_master"
    listing = "SELECT tablename FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"
    return psycopg.connect(url, autocommit=True), listing
