Type: Custom::RandomStr
Valid: { Length: 8 }
Changed: { Length: 12 }
Invalid: { Length: 0 }
