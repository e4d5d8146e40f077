"""The proof search, which directs the methods of `auto` and `matrices`.

goals     takes a formula apart, down to comparisons
schedule  the order of the `turns` that are taken on each
work      counts the work, and shares it out
"""
