"""The bootstrap of linear algebra, which is proved by rewriting."""
