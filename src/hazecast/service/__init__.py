"""A read-only dashboard and JSON API over a project's results. It needs the `service` extra."""
