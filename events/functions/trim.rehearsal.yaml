Type: Custom::Trim
Valid: { Value: " reports " }
Changed: { Value: " logs " }
Invalid: { Value: [not, text] }
