name: Guess the Number

# A submission gets a score, and not just a pass or a fail.
type: scoring

# custom: the program in output_validators/ judges each case, instead of a comparison with the .ans file.
# interactive: that program talks to the submission while both run.
# score: that program also gives each case its points.
validation: custom interactive score

grading:
  # Kattis shows students how they did on each group.
  show_test_data_groups: true

# Kattis tells problems apart by this id, so a copy of this problem needs a new one.
