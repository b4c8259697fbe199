Type: Custom::Empty
Valid: { Value: " " }
Changed: { Value: [a] }
Invalid: { Value: { Not: text } }
