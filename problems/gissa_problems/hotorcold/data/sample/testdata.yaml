on_reject: continue
grader_flags: first_error
range: 0 0
input_validator_flags: rounds=10
output_validator_flags: points=0
