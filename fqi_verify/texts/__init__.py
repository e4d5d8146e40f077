"""The text of a course: its files, and the statements, includes and macros in their markup."""
