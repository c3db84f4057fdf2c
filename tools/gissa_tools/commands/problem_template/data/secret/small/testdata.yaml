# The group's score is the average of its cases' scores. If one case fails, the others still count.
grader_flags: avg accept_if_any_accepted

# The lowest and the highest score of the group.
range: 0 30

# host.py gets this as an argument: the points for a perfect game. Keep it equal to the top of the range.
output_validator_flags: "30"
