# The score is the sum of the groups' scores. If one group fails, the other still earns its points.
grader_flags: sum accept_if_any_accepted
