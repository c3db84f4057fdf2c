name: Hotter or Colder
uuid: dd59648b-e086-4ce5-a9c9-e971cdd22f12
source: A practice version of a task from the Swedish AI olympiad qualifier
license: permission
rights_owner: The gissa project
type: scoring
validation: custom interactive score
grading:
  objective: max
  show_test_data_groups: true
limits:
  code: 128
  memory: 1024
