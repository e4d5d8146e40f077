# Claim files here are data for the tests, and some are meant to fail.
collect_ignore_glob = ["*.claims.toml"]
