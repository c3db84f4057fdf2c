on_reject: continue
grader_flags: sum first_error accept_if_any_accepted
range: 0 100
