Type: Custom::Size
Valid: { Value: [subnet-a, subnet-b] }
Changed: { Value: text }
Invalid: { Value: { Not: text } }
