name: Old round
problems:
  prices: ../prices
  word: ../word
  game: {problem: hotorcold, group: sample}
attempts: 2
deadline: 2027-01-04 19:46:04
