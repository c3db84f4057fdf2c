import random
open("submission.csv", "w").write(f"id,y\na,{random.uniform(0, 50)}\nb,{random.uniform(0, 50)}\n")
