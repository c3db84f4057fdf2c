# The sample is shown to students, and is worth no points. Its verdict is that of its first failed case.
grader_flags: first_error
range: 0 0
output_validator_flags: "0"
