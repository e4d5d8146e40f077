project:
  type: book
book:
  title: Episodes and Bandits
  chapters:
    - 1-planning.qmd
    - 2-optimism.qmd
