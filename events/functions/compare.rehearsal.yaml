Type: Custom::Compare
Valid: { Left: 12, Operator: ">=", Right: 8 }
Changed: { Left: 12, Operator: "<", Right: 8 }
Invalid: { Left: 12, Operator: about, Right: 8 }
