problems: {prices: ../prices}
deadline: 2090-01-01T12:00+01:00
