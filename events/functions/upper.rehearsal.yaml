Type: Custom::Upper
Valid: { Value: prod }
Changed: { Value: test }
Invalid: { Value: [not, text] }
