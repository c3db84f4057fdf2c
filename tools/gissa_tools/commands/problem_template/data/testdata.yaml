# Each folder under data/ is a group of test cases, and inherits these settings unless it has its own.

# After a case fails, the remaining cases are still run.
on_reject: continue

# The sample does not count towards the result.
grader_flags: ignore_sample

# The lowest and the highest possible score.
range: 0 100
